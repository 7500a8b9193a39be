#pragma once

// What the parser builds and a Node reads. Private to this folder.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/yaml.h"

namespace onnx_surgeon::yaml {

/// An item of a list, or an entry of a map. Aliases share their trees.
struct Branch {
  std::string key;
  int line = 0;
  std::shared_ptr<const Tree> tree;
};

struct Tree {
  Node::Kind kind = Node::Kind::null;
  std::string text{};
  std::vector<Branch> branches{};
  /// Where a scalar starts in the file's text.
  std::size_t offset = 0;
  /// With aliases expanded.
  std::size_t value_count = 1;
  std::size_t depth = 1;
};

Error error_at(const std::string& file, int line, std::string cause,
               ErrorCode code = ErrorCode::invalid_file);

/// The file in its own encoding, with line ends and indentation that yaml-cpp reads.
std::string plain_text(std::string_view bytes, const std::string& file);

}  // namespace onnx_surgeon::yaml
