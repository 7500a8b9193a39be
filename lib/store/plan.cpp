#include "store/plan.h"

#include <algorithm>
#include <map>

#include "onnx_surgeon/spelling.h"
#include "store/data_files.h"
#include "store/output_types.h"
#include "wire/encode.h"
#include "wire/external_data.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;
namespace {

std::string spell_embedding() {
  if (caller_language() == Language::command_line) return spell_flag("embed-data");
  return caller_language() == Language::cpp ? ".weights = WeightStorage::embedded"
                                            : "weights=WeightStorage.embedded";
}

/// Runtimes need small tensors, such as shapes, inside the model.
constexpr std::size_t smallest_external = 1024;

class Planner {
 public:
  Planner(const Model& model, fs::path data_path)
      : model_(model), data_path_(std::move(data_path)) {}

  /// Unless it `appends` to the data file, what does not stay in its own file goes inside.
  SavePlan plan(WeightStorage storage, bool appends = true) && {
    for (const auto& source : data_of(model_).sources) {
      if (const auto* file = dynamic_cast<const MappedFile*>(source.get()))
        plan_.sources.insert(file);
    }
    const auto place = [&](const Tensor& tensor) -> std::optional<ExternalReference> {
      const MappedFile* file = file_of(tensor);
      if (file) plan_.sources.insert(file);
      if (storage == WeightStorage::embedded || tensor.byte_size() < smallest_external) return {};
      const bool stays = storage == WeightStorage::keep_external && file &&
                         file->role() == MappedFile::Role::external_data;
      if (stays) return refer_to(*file, tensor);
      return appends ? std::optional(append_to_data(tensor)) : std::nullopt;
    };
    plan_.model = encode_model(model_, {place, output_types_of(model_)});
    return std::move(plan_);
  }

 private:
  ExternalReference refer_to(const MappedFile& file, const Tensor& tensor) {
    std::string& location = locations_[&file];
    if (location.empty()) {
      std::error_code failure;
      const fs::path folder = fs::canonical(data_path_.parent_path(), failure);
      const fs::path path = fs::canonical(file.path(), failure);
      if (!file.is_at(path)) {
        throw Error(ErrorCode::io, quote(file.path().string()) + " has been removed or replaced");
      }
      if (folder.empty() || !is_inside(path, folder)) {
        throw Error(ErrorCode::unsupported, "the weights cannot stay in " + quote(path.string()) +
                                                ", which is outside the output's folder")
            .hint("save beside that file, or let the weights be copied");
      }
      location = path.lexically_relative(folder).generic_string();
      plan_.kept.insert(&file);
    }
    return {location, data_of(tensor).offset};
  }

  ExternalReference append_to_data(const Tensor& tensor) {
    const TensorData& bytes = data_of(tensor);
    const auto [known, is_first] =
        offsets_.try_emplace({bytes.storage.get(), bytes.offset, bytes.byte_size});
    if (is_first) {
      // Whole pages let runtimes map a weight, and file systems share its blocks.
      plan_.data.pad_to(bytes.byte_size >= 65536 ? 4096 : 64);
      known->second = plan_.data.size();
      plan_.data.raw(tensor);
    }
    return {data_path_.filename(), known->second};
  }

  const Model& model_;
  fs::path data_path_;
  SavePlan plan_;
  std::map<const MappedFile*, std::string> locations_;
  /// Tensors that share their bytes are written once.
  std::map<std::tuple<const Storage*, std::size_t, std::size_t>, std::uint64_t> offsets_;
};

bool reads_external_data(const SavePlan& plan) {
  return std::ranges::any_of(plan.sources, [](const MappedFile* file) {
    return file->role() == MappedFile::Role::external_data;
  });
}

/// Where a model's large weights are.
struct Whereabouts {
  explicit Whereabouts(const Model& model) {
    encode_model(model, {.place = [&](const Tensor& tensor) -> std::optional<ExternalReference> {
                   if (tensor.byte_size() < smallest_external) return std::nullopt;
                   const MappedFile* file = file_of(tensor);
                   if (file && file->role() == MappedFile::Role::external_data) {
                     stored.emplace(file->identity(), data_of(tensor).offset, tensor.byte_size());
                     files.insert(file);
                   } else {
                     other_bytes += tensor.byte_size();
                   }
                   return ExternalReference();
                 }});
  }

  std::set<std::tuple<std::pair<dev_t, ino_t>, std::size_t, std::size_t>> stored;
  std::set<const MappedFile*> files;
  std::uint64_t other_bytes = 0;
};

}  // namespace

void SavePlan::require_unchanged_sources() const {
  for (const MappedFile* file : sources) file->require_unchanged();
}

SavePlan plan_save(const Model& model, WeightStorage storage, const fs::path& data_path) {
  using enum WeightStorage;
  const bool came_external = data_of(model).came_external;
  if (storage == embedded || (storage != external && !came_external)) {
    SavePlan plan = Planner(model, data_path).plan(embedded);
    const bool fits = plan.model.size() <= longest_message;
    if (fits && (storage == embedded || !reads_external_data(plan))) return plan;
    if (!fits && (storage == embedded || data_path.empty())) {
      throw Error(ErrorCode::limit_exceeded,
                  "with its weights inside, the model would pass protobuf's limit of 2 GiB")
          .hint("save it to a file, with external data");
    }
  }
  if (data_path.empty()) {
    throw Error(ErrorCode::unsupported, "a pipe has no folder for the model's external data")
        .hint("name an output file, or give " + spell_embedding());
  }
  SavePlan plan = Planner(model, data_path).plan(storage == automatic ? external : storage);
  if (plan.model.size() > longest_message) {
    throw Error(ErrorCode::limit_exceeded,
                "even without its weights, the model would pass protobuf's limit of 2 GiB");
  }
  return plan;
}

std::optional<SavePlan> plan_unmoved(const Model& model, WeightStorage storage, const Model& old,
                                     const fs::path& target) {
  // Tables that a pass has added, such as a detector's grid, are not worth a copy of the weights.
  constexpr std::uint64_t most_added_bytes = std::uint64_t{1} << 20U;
  const Whereabouts before(old);
  const Whereabouts after(model);
  const std::uint64_t may_be_inside =
      storage == WeightStorage::external ? 0 : before.other_bytes + most_added_bytes;
  const auto can_stay = [&](const MappedFile* file) {
    std::error_code ignored;
    return is_referable(file->path()) && file->is_at(file->path()) &&
           is_inside(fs::canonical(file->path(), ignored), target.parent_path());
  };
  if (after.stored.empty() || after.stored != before.stored || after.other_bytes > may_be_inside ||
      !std::ranges::all_of(after.files, can_stay)) {
    return std::nullopt;
  }
  SavePlan plan = Planner(model, data_path(target)).plan(WeightStorage::keep_external, false);
  if (plan.model.size() > longest_message) return std::nullopt;
  return plan;
}

}  // namespace onnx_surgeon::detail
