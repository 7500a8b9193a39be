#include <fcntl.h>
#include <unistd.h>

#include "io/staged_file.h"
#include "onnx_surgeon/io.h"
#include "store/paths.h"
#include "store/plan.h"

namespace onnx_surgeon {

using namespace detail;
namespace fs = std::filesystem;

namespace {

/// Writes one model over whatever is at `target`: new data under an unused name first, then the
/// model in one rename, and only then does the old data go.
class FileSaver {
 public:
  FileSaver(const Model& model, fs::path target, const SaveOptions& options)
      : model_(model),
        target_(std::move(target)),
        folder_(target_.parent_path()),
        options_(options) {
    replaces_ = ::stat(target_.c_str(), &old_status_) == 0;
  }

  void save() {
    // An unwritable folder should fail before any long work.
    StagedFile staged(folder_);
    const fs::path data_path = unused_data_path(target_);
    const SavePlan plan = make_plan(data_path);
    const auto obsolete =
        replaces_ ? obsolete_data_files(model_, target_) : std::vector<fs::path>();
    total_ = plan.data.size() + plan.model.size();

    std::optional<StagedFile> staged_data;
    if (plan.data.size() > 0) write(plan.data, staged_data.emplace(folder_));
    write(plan.model, staged);
    plan.require_unchanged_sources();
    shield_.throw_if_interrupted();

    if (staged_data) staged_data->replace(data_path);
    try {
      if (staged_data && replaces_ && !sync_folder(folder_))
        throw system_error("cannot sync the folder");
      staged.replace(target_);
    } catch (const Error&) {
      if (staged_data) ::unlink(data_path.c_str());
      throw;
    }
    // Until the rename is on the disk, a power cut could bring back the old model.
    if (obsolete.empty() || !sync_folder(folder_)) return;
    std::error_code ignored;
    for (const fs::path& path : obsolete) {
      if (!plan.kept.contains(fs::canonical(path, ignored))) fs::remove(path, ignored);
    }
  }

 private:
  SavePlan make_plan(const fs::path& data_path) const {
    if (!is_text_path(target_)) return plan_save(model_, options_.weights, data_path);
    SavePlan plan;
    plan.model.raw(to_text(model_));
    return plan;
  }

  void write(const Layout& layout, const StagedFile& file) {
    if (replaces_) ::fchmod(file.descriptor(), old_status_.st_mode & 0777U);
    layout.write(file.descriptor(), true, [&](std::uint64_t written) {
      shield_.throw_if_interrupted();
      if (options_.progress) options_.progress(done_ + written, total_);
    });
    done_ += layout.size();
    // Waiting for the disk costs more than the copy, so it is done only with something to lose.
    if (replaces_) file.sync();
  }

  const Model& model_;
  fs::path target_;
  fs::path folder_;
  const SaveOptions& options_;
  InterruptShield shield_;
  struct stat old_status_{};
  bool replaces_ = false;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
};

void save_to_path(const Model& model, const fs::path& path, const SaveOptions& options) {
  std::error_code ignored;
  const auto status = fs::status(path, ignored);
  if (fs::is_directory(status) || !path.has_filename()) {
    throw Error(ErrorCode::io, "this is a folder, not a file").hint("add a file name");
  }
  const bool is_descriptor = path.parent_path() == "/dev/fd" || path == "/dev/stdout";
  if (fs::exists(status) && (!fs::is_regular_file(status) || is_descriptor)) {
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream) throw system_error("cannot open it");
    return save_descriptor(model, stream.get(), options);
  }
  if (fs::exists(status) && ::access(path.c_str(), W_OK) != 0)
    throw system_error("cannot replace it");
  // A link is replaced, not followed: it may point into a cache that others share.
  FileSaver(model, fs::absolute(path), options).save();
}

}  // namespace

void save(const Model& model, const fs::path& path, const SaveOptions& options) {
  try {
    save_to_path(model, path, options);
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

void save_descriptor(const Model& model, int descriptor, const SaveOptions& options) {
  const SavePlan plan = plan_save(model, options.weights, {});
  plan.require_unchanged_sources();
  plan.model.write(descriptor, false, [&](std::uint64_t written) {
    if (options.progress) options.progress(written, plan.model.size());
  });
  plan.require_unchanged_sources();
}

std::string to_bytes(const Model& model) {
  const SavePlan plan = plan_save(model, WeightStorage::embedded, {});
  std::string bytes = plan.model.to_string();
  plan.require_unchanged_sources();
  return bytes;
}

}  // namespace onnx_surgeon
