#include "store/file_saver.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "ir/data.h"
#include "store/destination.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;

FileSaver::FileSaver(const Model& model, fs::path target, const SaveOptions& options)
    : model_(model),
      target_(std::move(target)),
      folder_(target_.parent_path()),
      options_(options),
      replaces_(::access(target_.c_str(), F_OK) == 0),
      is_mounted_(is_mount_point(target_)) {}

SavedFiles FileSaver::save(bool reuses_old, std::function<void()> when_written) {
  constexpr int most_attempts = 100;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    // An unwritable folder should fail before any long work.
    StagedFile staged(is_mounted_ ? temporary_folder() : folder_);
    const SavePlan plan = make_plan(reuses_old);
    if (plan.data.size() > 0 && !equal_file_ && !staged_data_) {
      write(plan.data, staged_data_.emplace(folder_), plan);
    }
    write(plan.model, staged, plan);
    plan.require_unchanged_sources();
    shield_.throw_if_interrupted();
    if (when_written) std::exchange(when_written, nullptr)();
    if (commit(plan, staged)) return outcome(plan);
  }
  throw Error(ErrorCode::io, "other programs keep changing its data files");
}

SavePlan FileSaver::make_plan(bool reuses_old) {
  equal_file_.reset();
  data_path_ = data_path(target_);
  SavePlan plan =
      is_text_path(target_) ? plan_text(model_) : plan_save(model_, options_.weights, data_path_);
  // Reading the old graph takes as long as a small edit, so it waits for a sign of data files.
  const bool may_have_data = plan.data.size() > 0 || data_of(model_).came_external ||
                             ::access(data_path_.c_str(), F_OK) == 0;
  if (replaces_ && may_have_data) old_ = model_at(target_);
  if (plan.data.size() == 0) return plan;

  if (old_ && reuses_old && options_.weights != WeightStorage::keep_external) {
    if (auto unmoved = plan_unmoved(model_, options_.weights, *old_, target_)) {
      return std::move(*unmoved);
    }
  }
  choose_data_file(plan.data, reuses_old);
  if (data_path_ == data_path(target_)) return plan;
  return plan_save(model_, options_.weights, data_path_);
}

bool FileSaver::try_file(const fs::path& path, const Layout& data) {
  data_path_ = path;
  Descriptor file(is_referable(path) ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (!file) return false;
  equal_file_.emplace(std::move(file), path, MappedFile::Role::external_data);
  if (data.equals(*equal_file_, [&] { shield_.throw_if_interrupted(); })) return true;
  equal_file_.reset();
  return false;
}

void FileSaver::choose_data_file(const Layout& data, bool reuses_old) {
  Paths tried;
  if (old_ && reuses_old) {
    for (const MappedFile* file : data_files_of(*old_)) {
      if (file->path().parent_path() != folder_) continue;
      if (try_file(file->path(), data)) return;
      tried.insert(file->path());
    }
  }
  std::error_code ignored;
  for (int number = 0;; ++number) {
    data_path_ = data_path(target_, number);
    if (!fs::exists(fs::symlink_status(data_path_, ignored))) return;
    if (!tried.contains(data_path_) && try_file(data_path(target_, number), data)) return;
  }
}

void FileSaver::write(const Layout& layout, const StagedFile& file, const SavePlan& plan) {
  if (replaces_) file.inherit_from(target_);
  const std::uint64_t earlier = &layout == &plan.model ? plan.data.size() : 0;
  layout.write(file.descriptor(), true, [&](std::uint64_t written) {
    shield_.throw_if_interrupted();
    if (options_.progress) {
      options_.progress(earlier + written, plan.data.size() + plan.model.size());
    }
  });
  // Waiting for the disk costs more than the copy, so it is done only with something to lose.
  if (replaces_) file.sync();
}

bool FileSaver::commit(const SavePlan& plan, StagedFile& staged) {
  std::optional<FolderLock> lock;
  if (plan.data.size() > 0 || !plan.kept.empty()) lock.emplace(folder_);
  const auto is_gone = [](const MappedFile* file) { return !file->is_at(file->path()); };
  if (std::ranges::any_of(plan.kept, is_gone) || (equal_file_ && is_gone(&*equal_file_))) {
    return false;
  }
  const bool adds_data = plan.data.size() > 0 && !equal_file_;
  if (adds_data && !staged_data_->claim(data_path_)) return false;
  try {
    if (adds_data && replaces_) sync_folder(folder_);
    if (is_mounted_) {
      staged.copy_into(target_);
    } else {
      staged.replace(target_);
    }
  } catch (const Error&) {
    if (adds_data) ::unlink(data_path_.c_str());
    throw;
  }
  return true;
}

SavedFiles FileSaver::outcome(const SavePlan& plan) const {
  SavedFiles saved;
  std::error_code ignored;
  Paths used;
  if (plan.data.size() > 0) used.insert(data_path_);
  for (const MappedFile* file : plan.kept) used.insert(fs::canonical(file->path(), ignored));
  saved.data_files.assign(used.begin(), used.end());
  if (!old_) return saved;
  for (const MappedFile* file : data_files_of(*old_)) {
    if (!used.contains(fs::canonical(file->path(), ignored))) {
      saved.old_data_files.push_back(file->path());
    }
  }
  return saved;
}

}  // namespace onnx_surgeon::detail
