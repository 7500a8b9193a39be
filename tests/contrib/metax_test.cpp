#include <fmt/format.h>

#include "cases.h"
#include "onnx_surgeon/passes/lower.h"
#include "onnx_surgeon/passes/set_shapes.h"

namespace onnx_surgeon::test {
namespace {

Model with_layer(const std::string& node, int opset, const std::string& batch = "N") {
  return parse(fmt::format(R"(<ir_version: 8, opset_import: ["" : {0}, "metax" : 1]>
      g (float[{1},2,3] x) => (float[{1},2,3] y)
      <float[3] row = {{1, -2, 3}}, float[2,3] plane = {{1, 2, 3, 4, 5, -6}}, float eight = {{8}}>
      {{ wide = Mul(x, eight)  gate = Sigmoid(wide)  y = {2} }})",
                           opset, batch, node));
}

/// ONNX's text cannot spell the vendor's domain.
Model with_metax_layer(const std::string& node, const std::string& batch = "N") {
  Model model = with_layer("metax." + node, 11, batch);
  model.set_opset("com.metax-tech", 1);
  const Node last = *model.graph().outputs()[0].producer();
  last.set_operator(std::string(last.op_type()), "com.metax-tech");
  return model;
}

TEST_CASE("MetaX's layers mean what ONNX's do") {
  const std::vector<std::pair<std::string, std::string>> pairs{
      {"Swish(wide)", "Mul(wide, gate)"},
      {"HardSwish(wide)", "HardSwish(wide)"},
      {"Mish(wide)", "Mish(wide)"},
      {"LayerNorm<axis = 2, epsilon = 0.5, stash_type = 0>(wide, row, row)",
       "LayerNormalization<epsilon = 0.5>(wide, row, row)"},
      {"LayerNorm<axis = -2>(wide, plane)", "LayerNormalization<axis = 1>(wide, plane)"}};
  for (const auto& [vendors, standard] : pairs) {
    INFO(vendors);
    const Model expected = with_layer(standard, 18);
    Model model = with_metax_layer(vendors);
    lower(model);
    CHECK(model.opset() == 11);
    check_same_results(expected, model);

    Model single = with_metax_layer(vendors, "1");
    set_shapes(single, {.batch = "N"});
    lower(single);
    check_same_results(expected, single);
  }
}

TEST_CASE("MetaX's LayerNorm is refused where its axes are in doubt") {
  Model model = with_metax_layer("LayerNorm<axis = 1>(wide, row)");
  CHECK(error_of([&] { lower(model); }).code() == ErrorCode::unsupported);
}

TEST_CASE("an operator of the same name in another domain is not MetaX's") {
  Model model = with_layer("metax.Swish(wide)", 11);
  CHECK(error_of([&] { lower(model); }).code() == ErrorCode::unsupported);
}

}  // namespace
}  // namespace onnx_surgeon::test
