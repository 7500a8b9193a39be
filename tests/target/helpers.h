#pragma once

#include "edit/helpers.h"
#include "onnx_surgeon/passes/target.h"

namespace onnx_surgeon::test {

/// Runs `action` on a built-in name, or on a file that holds this YAML.
template <class Action>
auto with_target(const std::string& name_or_yaml, const Action& action) {
  if (name_or_yaml.find(':') == std::string::npos) return action(name_or_yaml);
  const TempDir folder;
  write_file(folder / "npu.yaml", name_or_yaml);
  return action(folder / "npu.yaml");
}

inline Target target_of(const std::string& name_or_yaml) {
  return with_target(name_or_yaml, [](const auto& path) { return load_target(path); });
}

inline Pass fitting(const std::string& name_or_yaml) {
  return [=](Model& model) {
    return with_target(name_or_yaml,
                       [&](const auto& path) { return fit_to_target(model, {.target = path}); });
  };
}

inline Names causes_of(const Model& model, const std::string& name_or_yaml) {
  Names causes;
  for (const Objection& objection : check_target(model, target_of(name_or_yaml)).objections)
    causes.push_back(objection.cause);
  return causes;
}

}  // namespace onnx_surgeon::test
