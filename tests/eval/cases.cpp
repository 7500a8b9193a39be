#include "cases.h"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <random>

#include "onnx_surgeon/io.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

std::string text_of(const Case& example) {
  const std::string outputs = example.node.substr(0, example.node.find('='));
  return fmt::format(R"(<ir_version: 10, opset_import: ["" : {}{}]> g ({}) => ({}) {{ {} }} {})",
                     example.opset, example.functions.empty() ? "" : R"(, "local" : 1)",
                     example.inputs, outputs, example.node, example.functions);
}

/// Small numbers of both signs where the type has them, with some equal to each other.
Tensor seeded_tensor(const Type& type, std::mt19937& random) {
  const DataType dtype = type.dtype();
  const Ints dims = *type.sizes();
  std::size_t count = 1;
  for (const std::int64_t dim : dims) count *= dim;
  std::vector<double> values(count);
  for (double& value : values) {
    const auto draw = static_cast<double>(random() % 61);
    value = is_floating(dtype) ? (draw - 30.5) / 10 : std::fmod(draw, 11) + 1;
    if (dtype == DataType::boolean) value = std::fmod(draw, 2);
    if (to_string(dtype).starts_with("int") && random() % 2 == 0) value = -value;
  }
  return Tensor::of_doubles(dtype, dims, values);
}

NamedTensors feeds_for(const Model& model) {
  std::mt19937 random(static_cast<unsigned>(model.graph().inputs().size()));
  NamedTensors feeds;
  for (const Value input : model.graph().inputs()) {
    const auto given = input.initializer();
    feeds.emplace_back(input.name(), given ? *given : seeded_tensor(input.type(), random));
  }
  return feeds;
}

Evaluation evaluate_only_node(const Model& model, std::size_t max_bytes) {
  const Node node = *model.graph().nodes().begin();
  std::vector<std::optional<Tensor>> inputs(node.input_count());
  for (const auto& [name, tensor] : feeds_for(model)) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (node.input(i) && node.input(i).name() == name) inputs[i] = tensor;
    }
  }
  return evaluate(node, inputs, max_bytes);
}

void check_close(const Tensor& got, const Tensor& want) {
  CHECK(to_string(got.type()) == to_string(want.type()));
  if (got.type() != want.type()) return;
  if (!is_floating(want.dtype()) || !want.is_plain()) {
    CHECK(got == want);
    return;
  }
  const double tolerance = bit_width(want.dtype()) == 16 ? 4e-3 : 2e-5;
  const std::vector<double> ours = got.to_doubles();
  const std::vector<double> theirs = want.to_doubles();
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
    const double bound = tolerance * (1 + std::abs(theirs[i]));
    if (std::isfinite(bound) && std::abs(ours[i] - theirs[i]) <= bound) continue;
    FAIL_CHECK("element " << i << " is " << ours[i] << ", and " << theirs[i] << " at run time");
    return;
  }
}

}  // namespace

Evaluation evaluate_case(const Case& example, std::size_t max_bytes) {
  return evaluate_only_node(from_text(text_of(example)), max_bytes);
}

std::optional<std::string> compare_with_runtime(const Case& example) {
  INFO(text_of(example));
  const Model model = from_text(text_of(example));
  const Evaluation evaluation = evaluate_only_node(model, ample_bytes);
  if (!evaluation) return evaluation.refusal;
  NamedTensors expected;
  try {
    expected = run(model, feeds_for(model));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::runtime_failure) throw;
    return error.message();
  }
  REQUIRE(expected.size() == evaluation.outputs.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    check_close(*evaluation.outputs[i], expected[i].second);
  }
  return std::nullopt;
}

void check_agree(const std::vector<Case>& examples) {
  for (const Case& example : examples) {
    if (const auto why_not = compare_with_runtime(example)) {
      FAIL_CHECK(text_of(example) << ": " << *why_not);
    }
  }
}

Tensor result_of(const Case& example) {
  const Evaluation evaluation = evaluate_case(example);
  INFO(text_of(example) << ": " << evaluation.refusal);
  REQUIRE(evaluation);
  return *evaluation.outputs.front();
}

}  // namespace onnx_surgeon::test
