#pragma once

#include "files/staged_file.h"
#include "store/data_files.h"
#include "store/plan.h"

namespace onnx_surgeon::detail {

/// Writes one model over whatever is at a path. The weights are first given a file that nothing has
/// used, or found in one that holds them already, and then the model appears in one rename.
class FileSaver {
 public:
  /// The folder of `target` must be canonical.
  FileSaver(const Model& model, std::filesystem::path target, const SaveOptions& options);

  /// With `reuses_old`, the files of the model that is replaced are tried before OUT.data.
  /// `when_written` is called once, when only the renaming is left.
  SavedFiles save(bool reuses_old, std::function<void()> when_written = {});

 private:
  SavePlan make_plan(bool reuses_old);
  /// Sets `data_path_`, and `equal_file_` if a file has the bytes of `data`.
  void choose_data_file(const Layout& data, bool reuses_old);
  bool try_file(const std::filesystem::path& path, const Layout& data);
  void write(const Layout& layout, const StagedFile& file, const SavePlan& plan);
  /// Returns false, having changed nothing, if another writer has upset the plan.
  bool commit(const SavePlan& plan, StagedFile& staged);
  SavedFiles outcome(const SavePlan& plan) const;

  const Model& model_;
  std::filesystem::path target_;
  std::filesystem::path folder_;
  const SaveOptions& options_;
  InterruptShield shield_;
  bool replaces_;
  bool is_mounted_;
  std::optional<Model> old_;
  std::filesystem::path data_path_;
  std::optional<MappedFile> equal_file_;
  std::optional<StagedFile> staged_data_;
};

}  // namespace onnx_surgeon::detail
