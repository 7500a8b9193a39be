#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "steps.h"

namespace onnx_surgeon::preprocessing {

/// What a network takes.
struct NetworkInput {
  std::int64_t channels = 3;
  Size size{-1, -1};
};

/// A YAML file, checked against the network that it is for.
struct Config {
  Steps steps{};
  /// The size of the frame.
  Size source{-1, -1};
  std::vector<std::string> warnings{};
};

Config read_config(const std::filesystem::path& file, const NetworkInput& network);

}  // namespace onnx_surgeon::preprocessing
