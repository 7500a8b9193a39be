#pragma once

// Models that a pass makes beside the one that it edits, such as the second half of a split.

#include <filesystem>
#include <vector>

#include "onnx_surgeon/io.h"

namespace onnx_surgeon {

/// Holds back the side files of the passes that run on this thread during its life. Those that it
/// has not saved by its end are dropped, so a run that fails writes nothing.
///
/// Every file is written in full before the first of them takes its name.
class ONNX_SURGEON_API SideFiles {
 public:
  SideFiles();
  SideFiles(const SideFiles&) = delete;
  SideFiles& operator=(const SideFiles&) = delete;
  ~SideFiles();

  /// Hands them to the `SideFiles` around this one, or saves them if there is none.
  void commit();
  /// Saves them together with `model`. The result lists the data files of all.
  SavedFiles save_with(const Model& model, const std::filesystem::path& path,
                       const SaveOptions& options = {});
  /// The same with `model` written to an open file or pipe.
  SavedFiles save_with_descriptor(const Model& model, int descriptor,
                                  const SaveOptions& options = {});

  /// For a pass: saves `model`, at once unless a `SideFiles` holds it back.
  static void add(Model model, const std::filesystem::path& path);
  /// For a pass: the model that is held back for `path`, or else the one in that file.
  static Model read(const std::filesystem::path& path);

 private:
  struct Held {
    Model model;
    std::filesystem::path path;
  };
  static const Held* find(const std::filesystem::path& path);
  static void require_unclaimed(const std::filesystem::path& path);
  void save_from(std::size_t first, const SaveOptions& options, SavedFiles& saved,
                 const std::function<void()>& when_written) const;

  SideFiles* outer_;
  std::vector<Held> held_;
};

}  // namespace onnx_surgeon
