#include "store/save.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "ir/data.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/spelling.h"
#include "store/destination.h"
#include "store/file_saver.h"

namespace onnx_surgeon {

using namespace detail;
namespace fs = std::filesystem;

namespace {

void write_in_order(const SavePlan& plan, int descriptor, const SaveOptions& options) {
  plan.require_unchanged_sources();
  plan.model.write(descriptor, false, [&](std::uint64_t written) {
    if (options.progress) options.progress(written, plan.model.size());
  });
  plan.require_unchanged_sources();
}

/// A pipe, a device or an open descriptor, which has no folder and is written as cp writes it.
void save_to_stream(const Model& model, const fs::path& path, const SaveOptions& options) {
  const SavePlan plan =
      is_text_path(path) ? plan_text(model) : plan_save(model, options.weights, {});
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored)) {
    // The file may be the very one that the weights are read from.
    const StagedFile staged(temporary_folder());
    write_in_order(plan, staged.descriptor(), options);
    const InterruptShield shield;
    return staged.copy_into(path);
  }
  const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!stream) throw system_error("cannot open it");
  write_in_order(plan, stream.get(), options);
}

/// Only a model that is saved in place gives up its own weights.
void require_input_survives(const Model& model, const Paths& doomed, const fs::path& target) {
  const fs::path& origin = data_of(model).origin;
  std::error_code ignored;
  if (origin.empty() ||
      fs::canonical(origin.parent_path(), ignored) / origin.filename() == target) {
    return;
  }
  for (const MappedFile* file : data_files_of(model)) {
    if (std::ranges::none_of(doomed, [&](const fs::path& path) { return file->is_at(path); })) {
      continue;
    }
    throw Error(ErrorCode::unsupported, "replacing its data would destroy " +
                                            quote(file->path().string()) + ", the weights of " +
                                            quote(origin.string()))
        .hint("save without " + spell_flag("replace-data") + ", or under another name");
  }
}

/// OUT.data cannot change while the old model needs it. So the new model is first saved beside it,
/// and then copied to that name. A link would be quicker, but ONNX refuses to load through one.
SavedFiles save_replacing_data(const Model& model, const fs::path& target,
                               const SaveOptions& options,
                               const std::function<void()>& when_written) {
  Paths old = own_data_files(target);
  require_input_survives(model, old, target);
  SavedFiles saved = FileSaver(model, target, options).save(true, when_written);
  try {
    remove_unused(old, target);
    const auto is_elsewhere = [&](const fs::path& path) { return path != data_path(target); };
    if (std::ranges::any_of(saved.data_files, is_elsewhere)) {
      old = own_data_files(target);
      saved.data_files = FileSaver(load(target), target, options).save(false).data_files;
      remove_unused(old, target);
    }
  } catch (Error& error) {
    error.at("the new model is saved, but its data files are not in order");
    throw;
  }
  std::error_code ignored;
  std::erase_if(saved.old_data_files, [&](const fs::path& path) {
    return path == data_path(target) || !fs::exists(path, ignored);
  });
  return saved;
}

void require_fitting_options(const fs::path& path, const SaveOptions& options) {
  const bool keeps = options.weights == WeightStorage::keep_external;
  if (keeps && options.replace_data) {
    throw Error(ErrorCode::invalid_argument, "data files cannot be both kept and replaced");
  }
  if (is_text_path(path) && (keeps || options.weights == WeightStorage::external)) {
    throw Error(ErrorCode::invalid_argument, "ONNX text is written with its weights inside")
        .hint("name it .onnx to have external data");
  }
}

}  // namespace

SavedFiles detail::save_to_path(const Model& model, const fs::path& path,
                                const SaveOptions& options,
                                const std::function<void()>& when_written) {
  std::error_code failure;
  const auto status = fs::status(path, failure);
  if (fs::is_directory(status) || !path.has_filename()) {
    throw Error(ErrorCode::io, "this is a folder, not a file").hint("add a file name");
  }
  require_model_name(path);
  require_fitting_options(path, options);
  for (const MappedFile* file : data_files_of(model)) {
    if (!file->is_at(path)) continue;
    throw Error(ErrorCode::invalid_argument, "this file holds the model's own weights")
        .hint("choose another name");
  }
  if (names_descriptor(path) || (fs::exists(status) && !fs::is_regular_file(status))) {
    save_to_stream(model, path, options);
    if (when_written) when_written();
    return {};
  }
  if (fs::exists(status) && ::access(path.c_str(), W_OK) != 0) {
    throw system_error("cannot replace it");
  }
  // A link is replaced, not followed: it may point into a cache that others share.
  const fs::path folder = fs::absolute(path).parent_path();
  const fs::path real = fs::canonical(folder, failure);
  const fs::path target = (failure ? folder : real) / path.filename();
  if (options.replace_data) return save_replacing_data(model, target, options, when_written);
  return FileSaver(model, target, options).save(true, when_written);
}

SavedFiles save(const Model& model, const fs::path& path, const SaveOptions& options) {
  try {
    return save_to_path(model, path, options, {});
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

void save_descriptor(const Model& model, int descriptor, const SaveOptions& options) {
  const SavePlan plan = plan_save(model, options.weights, {});
  struct stat status{};
  const auto is_output = [&](const MappedFile* file) { return file->is_same_file(status); };
  if (::fstat(descriptor, &status) == 0 && std::ranges::any_of(plan.sources, is_output)) {
    throw Error(ErrorCode::invalid_argument, "the output is a file that the model is read from")
        .hint("to edit in place, name the file as the output");
  }
  write_in_order(plan, descriptor, options);
}

std::string to_bytes(const Model& model) {
  const SavePlan plan = plan_save(model, WeightStorage::embedded, {});
  std::string bytes = plan.model.to_string();
  plan.require_unchanged_sources();
  return bytes;
}

}  // namespace onnx_surgeon
