#include "cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <random>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/passes/fp16.h"
#include "onnx_surgeon/passes/lower.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/shapes.h"

namespace onnx_surgeon::test {
namespace {

Type with_sizes(const Type& type, const std::map<std::string, std::int64_t>& sizes) {
  return substituted(type, {sizes.begin(), sizes.end()});
}

}  // namespace

Model Case::model(int opset, const std::map<std::string, std::int64_t>& fixed) const {
  std::string body = nodes;
  for (std::size_t at = 0; (at = body.find("ms.", at)) != std::string::npos;)
    body.replace(at, 2, "com.microsoft");
  std::string all_inputs = inputs;
  for (const auto& weight : weights) all_inputs += ", " + weight.first;
  Model made = parse(fmt::format(
      R"(<ir_version: 10, opset_import: ["" : {}, "com.microsoft" : 1]> g ({}) => ({}) {{ {} }})",
      opset, all_inputs, outputs, body));
  Graph& graph = made.graph();
  for (const auto& [name, tensor] : weights) {
    const Value weight = graph.find_value(name);
    weight.set_initializer(tensor);
    graph.remove_input(weight);
  }
  for (const Value input : graph.inputs()) input.set_type(with_sizes(input.type(), fixed));
  const Inference facts(made);
  for (const Value output : graph.outputs()) output.set_type(facts.declarable_type(output));
  return made;
}

NamedTensors Case::feeds() const {
  const Model fixed = model(17, sizes);
  NamedTensors made;
  for (const Value input : fixed.graph().inputs()) {
    const Ints dims = *input.type().sizes();
    const auto seed = static_cast<unsigned>(made.size());
    made.emplace_back(input.name(),
                      is_floating(input.dtype())
                          ? random_tensor(input.dtype(), dims, seed)
                          : Tensor::of(dims, integers.at(input.name())).cast(input.dtype()));
  }
  return made;
}

Tensor random_tensor(DataType dtype, const Ints& dims, unsigned seed) {
  std::mt19937 random(seed);
  std::size_t count = 1;
  for (const std::int64_t size : dims) count *= static_cast<std::size_t>(size);
  std::vector<double> numbers(count);
  for (double& number : numbers) {
    const auto byte = static_cast<double>(random() % 256);
    number = is_floating(dtype) ? (byte - 127.5) / 128 : byte;
  }
  return Tensor::of_doubles(dtype, dims, numbers);
}

void check_close(const NamedTensors& actual, const NamedTensors& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t index = 0; index < actual.size(); ++index) {
    INFO("output " << expected[index].first);
    REQUIRE(to_string(actual[index].second.type()) == to_string(expected[index].second.type()));
    const auto a = actual[index].second.to_doubles();
    const auto b = expected[index].second.to_doubles();
    std::size_t misses = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
      misses += std::abs(a[i] - b[i]) <= tolerance * (1 + std::abs(b[i])) ? 0 : 1;
    CHECK(misses == 0);
  }
}

void check_lowered(const Case& given, std::initializer_list<int> opsets) {
  INFO(given.nodes);
  const NamedTensors feeds = given.feeds();
  const NamedTensors expected = run(given.model(*opsets.begin()), feeds);
  for (const int opset : opsets) {
    for (const bool is_fixed : {false, true}) {
      CAPTURE(opset, is_fixed);
      Model model = is_fixed ? given.model(opset, given.sizes) : given.model(opset);
      for (const auto& [name, result] : expected) {
        const Type inferred = model.graph().find_value(name).type();
        INFO(name << " is " << to_string(result.type()) << ", not " << to_string(inferred));
        CHECK(inferred.rank() == result.rank());
        CHECK(are_compatible(with_sizes(inferred, given.sizes), result.type()));
        if (is_fixed) CHECK(inferred.sizes() == result.dims());
      }
      lower(model);
      CHECK(model.opset() == opset);
      CHECK(std::ranges::all_of(model.graph().nodes(), &Node::is_standard));
      check(model);
      check_close(run(model, feeds), expected);
    }
  }
}

void check_rebatched(const Case& given) {
  INFO(given.nodes);
  auto single = given.sizes;
  single["B"] = 1;
  Model model = given.model(14, single);
  CHECK(set_shapes(model, {.batch = std::to_string(given.sizes.at("B"))}).warnings.empty());
  check_close(run(model, given.feeds()), run(given.model(14), given.feeds()));
}

void check_halved(const Case& given) {
  INFO(given.nodes);
  Model model = given.model(14);
  const NamedTensors expected = run(model, given.feeds());
  fp16(model, {.keep_io = true, .no_measure = true});
  const Inference facts(model);
  for (const Node& node : model.graph().nodes()) {
    if (!node.is_standard()) CHECK(facts.dtype(node.output()) == DataType::float16);
  }
  lower(model);
  check(model);
  check_close(run(model, given.feeds()), expected, 2e-2);
}

void check_refused(const Case& given, const std::string& reason) {
  Model model = given.model();
  const std::string before = structure_of(model);
  const Error error = error_of([&] { lower(model); });
  CHECK(error.code() == ErrorCode::unsupported);
  CHECK_THAT(error.message(), Catch::Matchers::ContainsSubstring(reason));
  CHECK(structure_of(model) == before);
}

}  // namespace onnx_surgeon::test
