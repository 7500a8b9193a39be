#include "store/plan.h"

#include <algorithm>
#include <map>

#include "io/encode.h"
#include "io/external_data.h"
#include "store/output_types.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;
namespace {

/// Runtimes need small tensors, such as shapes, inside the model.
constexpr std::size_t smallest_external = 1024;

class Planner {
 public:
  Planner(const Model& model, fs::path data_path)
      : model_(model), data_path_(std::move(data_path)) {}

  SavePlan plan(WeightStorage storage) && {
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
      return stays ? refer_to(*file, tensor) : append_to_data(tensor);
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
      struct stat now{};
      if (::stat(path.c_str(), &now) != 0 || !file.is_same_file(now)) {
        throw Error(ErrorCode::io, quote(file.path().string()) + " has been removed or replaced");
      }
      if (folder.empty() || !is_inside(path, folder)) {
        throw Error(ErrorCode::unsupported, "the weights cannot stay in " + quote(path.string()) +
                                                ", which is outside the output's folder")
            .hint("save beside that file, or without --keep-external-data");
      }
      location = path.lexically_relative(folder).generic_string();
      plan_.kept.insert(path);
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
        .hint("name an output file, or pass --embed-data");
  }
  SavePlan plan = Planner(model, data_path).plan(storage == automatic ? external : storage);
  if (plan.model.size() > longest_message) {
    throw Error(ErrorCode::limit_exceeded,
                "even without its weights, the model would pass protobuf's limit of 2 GiB");
  }
  return plan;
}

}  // namespace onnx_surgeon::detail
