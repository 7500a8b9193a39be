#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// What is unset stays as it is. Empty text clears a field.
struct SetMetadataOptions {
  /// Each is KEY=TEXT, and adds or replaces an entry.
  std::vector<std::string> set{};
  /// Keys or globs of the entries to remove first.
  std::vector<std::string> remove{};
  std::optional<std::string> doc_string{};
  std::optional<std::string> producer_name{};
  std::optional<std::string> producer_version{};
  std::optional<std::string> domain{};
  std::optional<std::int64_t> model_version{};
  std::optional<std::string> graph_name{};
};

/// Edits what the model says about itself.
ONNX_SURGEON_API Report set_metadata(Model& model, const SetMetadataOptions& options);

}  // namespace onnx_surgeon
