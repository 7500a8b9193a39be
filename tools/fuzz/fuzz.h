#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "onnx_surgeon/pipeline.h"

namespace onnx_surgeon::fuzz {

// Each target may throw `Error`, which is a clean refusal. Anything else is a finding.
void fuzz_model(std::string_view input);
void fuzz_external_data(std::string_view input);
void fuzz_folding(std::string_view input);
void fuzz_passes(std::string_view input);
void fuzz_arrays(std::string_view input);
void fuzz_yaml(std::string_view input);
void fuzz_shapes(std::string_view input);
void fuzz_preprocessing(std::string_view input);
void fuzz_target_file(std::string_view input);
void fuzz_records(std::string_view input);
void fuzz_target(std::string_view input);
void fuzz_fusions(std::string_view input);
void fuzz_precision(std::string_view input);
void fuzz_edits(std::string_view input);

/// The serialised model with a few operators, attributes, weights or edges changed, if it loads.
std::optional<std::string> mutate_graph(std::string_view input, unsigned seed);
/// The text with one number changed, if it has one.
std::optional<std::string> mutate_number(std::string_view input, unsigned seed);

/// Stops the fuzzer with a finding unless `holds`.
void require(bool holds, std::string_view promise);

void require_round_trip(const Model& model);

/// If `original` passes ONNX's checker and runs, `result` must pass the checker.
void require_still_valid(const std::string& name, const Model& original, const Model& result);

/// Runs an edit, which must leave the model alone if it refuses, and a valid model valid if it does
/// not. Returns whether it ran.
bool require_clean_edit(const std::string& name, Model& model, const std::function<void()>& edit);
bool require_clean_pass(const Step& step, Model& model);

/// Mends the model for a target, which must then have no objection.
void require_clean_mending(const std::filesystem::path& target, Model& model);

/// Writes a target's file in the scratch folder, and keeps `extends` from leading out of that.
std::filesystem::path scratch_target(const std::filesystem::path& name, std::string text);

/// Writes a file in this process's scratch folder.
std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view bytes);

/// Open and empty axes count as 1.
bool has_at_most(const Shape& shape, double elements);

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
