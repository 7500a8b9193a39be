#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <optional>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/verify.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

// Tests expect messages as the program words them.
const bool is_language_set = (set_caller_language(Language::command_line), true);

// Sizes for the inputs of `a` that fit `b` too. Each new symbol is `step` larger than the last.
VerifyOptions sized_options(const Model& a, const Model& b, std::int64_t size, std::int64_t step) {
  VerifyOptions options{.seed = static_cast<std::uint64_t>(size)};
  std::map<std::string, std::int64_t> symbols;
  for (const Value& input : a.graph().required_inputs()) {
    if (!input.shape()) continue;
    const Value other = b.graph().find_value(input.name());
    const bool same_rank = other && other.type().rank() == input.type().rank();
    Ints sizes;
    for (const Dim& dim : *input.shape()) {
      const auto fixed = same_rank ? (*other.shape())[sizes.size()].size() : std::nullopt;
      const std::int64_t fresh = fixed.value_or(size + step * std::ssize(symbols));
      sizes.push_back(dim.size() ? *dim.size()
                                 : symbols.emplace(dim.symbol(), fresh).first->second);
      if (fixed && !dim.size()) sizes.back() = *fixed;
    }
    options.shapes.emplace_back(input.name(), sizes);
  }
  return options;
}

bool runs(const Model& model, const VerifyOptions& options) {
  try {
    verify(model, model, options);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Symbols get different sizes, so that mixing two up shows, unless `a` needs them equal.
Verification verify_at(const Model& a, const Model& b, std::int64_t size, double tolerance) {
  VerifyOptions options = sized_options(a, b, size, 1);
  options.atol = options.rtol = tolerance;
  try {
    return verify(a, b, options);
  } catch (const Error&) {
    if (runs(a, options)) throw;
  }
  options.shapes = sized_options(a, b, size, 0).shapes;
  if (!runs(a, options)) options.shapes.clear();
  return verify(a, b, options);
}

void check_agrees(const Verification& result) {
  std::string account;
  for (const Comparison& output : result.outputs) {
    account += output.name + ": " + output.summary + "\n";
  }
  if (result.first_difference) account += "the first difference is at " + result.first_node;
  INFO(account);
  CHECK(result.agrees);
}

}  // namespace

Model parse(std::string_view text, int opset) {
  const std::size_t start = text.find_first_not_of(" \n");
  if (start != std::string_view::npos && text[start] == '<') return from_text(text);
  return from_text(fmt::format("<ir_version: {}, opset_import: [\"\" : {}]>\n{}",
                               std::max(8, Model(opset).ir_version()), opset, text));
}

void check_same_results(const Model& a, const Model& b, double tolerance) {
  check(b);
  for (const std::int64_t size : {2, 5}) check_agrees(verify_at(a, b, size, tolerance));
}

void check_same_results_at(const Model& a, const Model& b,
                           const std::vector<std::pair<std::string, Ints>>& shapes) {
  check(b);
  check_agrees(verify(a, b, {.shapes = shapes}));
}

void check_rewrite(const Pass& pass, std::string_view before, std::string_view after) {
  const Model original = parse(before);
  Model model = original.clone();
  CHECK(pass(model).changes > 0);
  const std::string once = structure_of(model);
  CHECK(once == structure_of(parse(after)));
  check_same_results(original, model);
  pass(model);
  INFO("the second application");
  CHECK(structure_of(model) == once);
}

void check_unchanged(const Pass& pass, std::string_view text) {
  Model model = parse(text);
  const std::string before = structure_of(model);
  pass(model);
  CHECK(structure_of(model) == before);
}

std::map<std::string, int> op_counts(const Model& model) {
  std::map<std::string, int> counts;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) ++counts[node.op_type()];
  }
  return counts;
}

Error error_of(const std::function<void()>& action) {
  std::optional<Error> thrown;
  try {
    action();
  } catch (const Error& error) {
    thrown = error;
  }
  if (!thrown) FAIL("nothing was thrown");
  return *thrown;
}

}  // namespace onnx_surgeon::test
