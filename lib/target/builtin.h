#pragma once

#include <span>
#include <string_view>

namespace onnx_surgeon::detail {

struct TargetFile {
  std::string_view name;
  std::string_view yaml;
};

/// The files of lib/target/targets, in natural order.
std::span<const TargetFile> builtin_target_files();

}  // namespace onnx_surgeon::detail
