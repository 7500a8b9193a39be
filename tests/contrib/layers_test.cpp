#include <fmt/format.h>

#include "cases.h"
#include "onnx_surgeon/passes/extract.h"
#include "onnx_surgeon/passes/lower.h"
#include "onnx_surgeon/passes/set_shapes.h"

namespace onnx_surgeon::test {
namespace {

Case on_hidden(const std::string& outputs, const std::string& nodes) {
  Case made{"float[B,S,8] x, float[B,S,8] r", outputs, nodes};
  for (const char* name : {"g", "b", "c"}) {
    const auto seed = static_cast<unsigned char>(*name);
    made.weights.emplace_back(name, random_tensor(DataType::float32, {8}, seed));
  }
  return made;
}

TEST_CASE("the Gelus are lowered") {
  for (const std::string node : {"Gelu(x)", "BiasGelu(x, b)", "FastGelu(x)", "FastGelu(x, b)",
                                 "QuickGelu(x)", "QuickGelu<alpha = 1.0>(x)"}) {
    const Case given = on_hidden("y", "y = ms." + node);
    check_lowered(given, {9, 21});
    check_rebatched(given);
    check_halved(given);
  }
}

TEST_CASE("the normalisations in ONNX's domain are lowered") {
  const Case plain = on_hidden("y", "y = LayerNormalization<epsilon = 0.1>(x, g, b)");
  check_lowered(plain, {11, 16});
  check_rebatched(plain);
  check_lowered(on_hidden("y, m, d", "y, m, d = LayerNormalization(x, g)"), {12});
  const Case simplified = on_hidden("y", "y = SimplifiedLayerNormalization<epsilon = 0.1>(x, g)");
  check_lowered(simplified);
  check_rebatched(simplified);
  check_halved(simplified);
  check_lowered({"float[B,3,8] x, float[3,8] g", "y, d",
                 "y, d = SimplifiedLayerNormalization<axis = 1>(x, g)"});
}

TEST_CASE("ONNX's own LayerNormalization is not lowered") {
  Model model = on_hidden("y", "y = LayerNormalization(x, g, b)").model(17);
  CHECK(lower(model).changes == 0);
}

TEST_CASE("the normalisations with a residual are lowered") {
  for (const std::string node :
       {"SkipLayerNormalization<epsilon = 0.1>(x, r, g, b, c)", "SkipLayerNormalization(x, r, g)",
        "SkipSimplifiedLayerNormalization<epsilon = 0.1>(x, r, g, c)",
        "SkipSimplifiedLayerNormalization(x, r, g)"}) {
    const Case given = on_hidden("y, sum", "y, , , sum = ms." + node);
    check_lowered(given);
    check_rebatched(given);
    check_halved(given);
  }
  check_lowered(
      {"float[B,S,8] x, float[S,8] r, float[8] g", "y", "y = ms.SkipLayerNormalization(x, r, g)"});
  check_refused(on_hidden("y, m", "y, m = ms.SkipSimplifiedLayerNormalization(x, r, g)"),
                "output 1");
}

TEST_CASE("the batch may lie on any axis that is not normalised") {
  const std::string turned = "t = Transpose<perm = [1,0,2]>(x) ";
  check_rebatched(on_hidden("y", turned + "y = ms.SkipLayerNormalization(t, t, g)"));
  Model mixing = Case{"float[1,3] x", "y",
                      "g = Constant<value = float[1] {1}>() t = Transpose(x) "
                      "y = SimplifiedLayerNormalization(t, g)"}
                     .model();
  CHECK(error_of([&] { set_shapes(mixing, {.batch = "2"}); }).code() == ErrorCode::unsupported);
}

TEST_CASE("EmbedLayerNormalization is lowered") {
  for (const std::string operands :
       {R"(ids, "", w, p, "", g, b)", "ids, kinds, w, p, s, g, b, mask",
        R"(ids, kinds, w, p, s, g, b, "", places)"}) {
    const Case given{
        .inputs = "int32[B,S] ids, int32[B,S] kinds, int32[B,S] mask, int32[B,S] places",
        .outputs = "y, index, sum",
        .nodes = "y, index, sum = ms.EmbedLayerNormalization<epsilon = 0.01>(" + operands + ")",
        .integers = {{"ids", {4, 0, 9, 2, 2, 7}},
                     {"kinds", {0, 0, 1, 0, 1, 1}},
                     {"mask", {1, 1, 1, 1, 0, 0}},
                     {"places", {2, 3, 4, 0, 0, 1}}},
        .weights = {{"w", random_tensor(DataType::float32, {10, 8}, 1)},
                    {"p", random_tensor(DataType::float32, {5, 8}, 2)},
                    {"s", random_tensor(DataType::float32, {2, 8}, 3)},
                    {"g", random_tensor(DataType::float32, {8}, 4)},
                    {"b", random_tensor(DataType::float32, {8}, 5)}}};
    check_lowered(given);
    check_rebatched(given);
    check_halved(given);
  }
}

TEST_CASE("FusedConv is lowered") {
  const auto with = [](const std::string& node) {
    return Case{.inputs = "float[B,4,S,7] x, float[B,6,S,7] z",
                .outputs = "y",
                .nodes = "y = ms.FusedConv" + node,
                .sizes = {{"B", 2}, {"S", 5}},
                .weights = {{"w", random_tensor(DataType::float32, {6, 2, 3, 3}, 1)},
                            {"b", random_tensor(DataType::float32, {6}, 2)}}};
  };
  for (const std::string node :
       {R"(<group = 2, activation = "Relu", pads = [1,1,1,1]>(x, w, b, z))",
        R"(<group = 2, activation = "Tanh", strides = [2,3], auto_pad = "SAME_UPPER">(x, w))",
        R"(<group = 2, activation = "Sigmoid", strides = [2,1], dilations = [1,2]>(x, w, b))",
        R"(<group = 2, activation = "LeakyRelu", activation_params = [0.3]>(x, w))",
        R"(<group = 2, activation = "Clip", activation_params = [-0.2, 0.6]>(x, w))",
        R"(<group = 2, activation = "HardSigmoid", activation_params = [0.3, 0.4]>(x, w))"}) {
    check_lowered(with(node), {10, 21});
    check_rebatched(with(node));
  }
  check_refused(with(R"(<group = 2, activation = "Cos">(x, w))"), "'Cos'");
  check_refused(with(R"(<group = 2, activation = "Clip">(x, w))"), "activation_params");
}

TEST_CASE("FusedGemm is lowered") {
  for (const std::string node :
       {R"(<activation = "Relu", transB = 1, alpha = 0.5, beta = 2.0>(x, w, b))",
        R"(<activation = "LeakyRelu", activation_alpha = 0.3, transB = 1>(x, w))"}) {
    const Case given{.inputs = "float[B,8] x",
                     .outputs = "y",
                     .nodes = "y = ms.FusedGemm" + node,
                     .weights = {{"w", random_tensor(DataType::float32, {5, 8}, 1)},
                                 {"b", random_tensor(DataType::float32, {5}, 2)}}};
    check_lowered(given);
    check_rebatched(given);
  }
}

TEST_CASE("FusedMatMul is lowered") {
  const auto with = [](const std::string& a, const std::string& b, const std::string& attributes) {
    return Case{fmt::format("float[{}] a, float[{}] b", a, b), "y",
                "y = ms.FusedMatMul<" + attributes + ">(a, b)"};
  };
  check_lowered(with("B,1,4,S", "5,4,6", "transA = 1, alpha = 0.5"));
  check_lowered(with("S,B,5,4", "6,B,5,4", "transBatchA = 1, transBatchB = 1, transB = 1"));
  check_lowered(with("4", "B,4,S", "transA = 1"));
  check_lowered(with("B,S,4", "4", "alpha = 2.0"));
  const Case scores = with("B,5,S,4", "B,5,6,4", "transB = 1, alpha = 0.5");
  check_lowered(scores);
  check_rebatched(scores);
  check_halved(scores);
}

TEST_CASE("what a later release may add is refused") {
  check_refused(on_hidden("y", "y = ms.Gelu<exact = 0>(x)"), "attribute 'exact'");
  check_refused(on_hidden("y", "y = ms.Gelu(x, b)"), "input 1");
  check_refused(on_hidden("y", "y = ms.BiasGelu(x)"), "lacks input 1");
}

TEST_CASE("lower can be held to some operators") {
  const Case given = on_hidden("y", "t = ms.Gelu(x) y = ms.SkipLayerNormalization(t, r, g)");
  Model model = given.model();
  CHECK(lower(model, {.ops = {"*Gelu"}}).changes == 1);
  CHECK(op_counts(model).contains("Erf"));
  CHECK(model.opset("com.microsoft") == 1);
  CHECK(error_of([&] { lower(model, {.ops = {"Gelu"}}); }).code() == ErrorCode::not_found);
}

TEST_CASE("a session leaves these operators to the runtime") {
  // The lowering would refuse this, and say so in other words.
  const Case given = on_hidden("y", "y = ms.Gelu<exact = 0>(x)");
  CHECK(error_of([&] { run(given.model(), given.feeds()); }).code() == ErrorCode::runtime_failure);
}

TEST_CASE("extract knows the types behind these operators") {
  Model model = on_hidden("y", "t = ms.BiasGelu(x, b) y = Relu(t)").model();
  extract(model, {.inputs = {"t"}});
  CHECK(to_string(model.graph().find_value("t").type()) == "float32[B,S,8]");
}

}  // namespace
}  // namespace onnx_surgeon::test
