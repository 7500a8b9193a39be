#pragma once

#include <filesystem>

#include "files/staged_file.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon::runtime {

/// Whether the model is too large to hand to ONNX Runtime as one message in memory.
bool needs_staging(const Model& model);

/// A model saved with external data in a temporary folder, which goes when this does. Ctrl-C waits
/// until then.
class StagedModel {
 public:
  explicit StagedModel(const Model& model);
  StagedModel(const StagedModel&) = delete;
  StagedModel& operator=(const StagedModel&) = delete;
  ~StagedModel() { remove(); }

  std::filesystem::path path() const { return folder_ / "model.onnx"; }

 private:
  void remove() const;

  detail::InterruptShield shield_;
  std::filesystem::path folder_;
};

}  // namespace onnx_surgeon::runtime
