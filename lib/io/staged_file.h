#pragma once

#include <csignal>

#include "io/file.h"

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
  /// Puts the file in the place of `target`, in one step.
  void replace(const std::filesystem::path& target);

 private:
  /// Tries hidden names until `claim` takes one.
  template <class Claim>
  void take_name(const Claim& claim);

  std::filesystem::path folder_;
  Descriptor file_;
  /// Empty while the file has no name.
  std::filesystem::path name_;
};

/// Makes renames in `folder` durable. Returns false if that failed.
bool sync_folder(const std::filesystem::path& folder);

}  // namespace onnx_surgeon::detail
