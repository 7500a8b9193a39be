#pragma once

// Doc strings and properties.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

/// What a model, function, graph, node or value says about itself.
struct ONNX_SURGEON_API Metadata {
  std::string doc_string{};
  std::vector<std::pair<std::string, std::string>> properties{};

  std::optional<std::string> find(std::string_view key) const;
  bool operator==(const Metadata&) const = default;
};

}  // namespace onnx_surgeon
