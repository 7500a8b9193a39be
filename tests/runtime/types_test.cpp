#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/runtime.h"
#include "support/support.h"

namespace onnx_surgeon::test {

TEST_CASE("types that ONNX Runtime numbers otherwise cross both ways") {
  const auto [dtype, numbers] = GENERATE(table<DataType, std::vector<double>>(
      {{DataType::uint2, {0, 1, 2, 3}}, {DataType::int2, {0, 1, -2, -1}}}));
  const Tensor packed(dtype, {4}, {std::byte{0b11'10'01'00}});
  const Model model(25);
  Graph& graph = model.graph();
  Builder build = Builder::at_end(graph);
  const Value real =
      build.op("Cast", {graph.add_input("x", packed.type())}, {{"to", DataType::float32}});
  graph.add_output(real);
  graph.add_output(build.op("Cast", {build.op("Floor", {real})}, {{"to", dtype}}));

  const NamedTensors results = run(model, {{"x", packed}});
  CHECK(results.at(0).second.to_doubles() == numbers);
  CHECK(results.at(1).second == packed);
}

}  // namespace onnx_surgeon::test
