#pragma once

#include <csignal>

#include "files/file.h"

namespace onnx_surgeon::detail {

/// Holds back the signals that end a program (Ctrl-C, kill, hang-up) for this thread and those that
/// it starts, so that temporary files can be removed before they take effect.
class InterruptShield {
 public:
  InterruptShield();
  InterruptShield(const InterruptShield&) = delete;
  InterruptShield& operator=(const InterruptShield&) = delete;
  ~InterruptShield();

  void throw_if_interrupted() const;

 private:
  sigset_t held_{};
  sigset_t earlier_{};
};

/// A file that is written in its target's folder, and appears there only when it is whole. Where
/// the file system allows, it has no name until then, so not even a kill leaves it behind.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path folder);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  int descriptor() const { return file_.get(); }
  void sync() const;
  /// Takes the owner, permissions and extended attributes of `old`, as far as the system allows.
  void inherit_from(const std::filesystem::path& old) const;
  /// Puts the file in the place of `target`, in one step.
  void replace(const std::filesystem::path& target);
  /// Gives the file the name `target`. Returns false, having done nothing, if that is taken.
  bool claim(const std::filesystem::path& target);
  /// Writes the contents into the file `target`, as cp does, for one that cannot be renamed over.
  void copy_into(const std::filesystem::path& target) const;

 private:
  /// Tries hidden names until `claim` takes one.
  template <class Claim>
  void take_name(const Claim& claim);
  bool link_as(const char* name) const;
  void flush() const;

  std::filesystem::path folder_;
  Descriptor file_;
  /// Empty while the file has no name.
  std::filesystem::path name_;
};

/// Makes renames in `folder` durable.
void sync_folder(const std::filesystem::path& folder);

/// Keeps other saves from naming or removing files in a folder for a moment. Where the lock cannot
/// be had, as under `flock FOLDER onnx-surgeon`, the save goes on without it.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);

 private:
  Descriptor folder_;
};

}  // namespace onnx_surgeon::detail
