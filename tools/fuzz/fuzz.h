#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::fuzz {

// Each target may throw `Error`, which is a clean refusal. Anything else is a finding.
void fuzz_model(std::string_view input);
void fuzz_external_data(std::string_view input);
void fuzz_folding(std::string_view input);
void fuzz_passes(std::string_view input);
void fuzz_arrays(std::string_view input);
void fuzz_yaml(std::string_view input);
void fuzz_shapes(std::string_view input);

/// The serialised model with a few operators, attributes, weights or edges changed, if it loads.
std::optional<std::string> mutate_graph(std::string_view input, unsigned seed);

/// Stops the fuzzer with a finding unless `holds`.
void require(bool holds, std::string_view promise);

/// Writes a file in this process's scratch folder.
std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view bytes);

/// Whether `action` ran without being refused.
template <class Action>
bool accepts(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace onnx_surgeon::fuzz
