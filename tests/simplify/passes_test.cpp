// The options, reports and promises of fold-constants and simplify.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/passes/fold_constants.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/pattern.h"
#include "onnx_surgeon/rewrite.h"
#include "support/cases.h"

namespace onnx_surgeon::test {
namespace {

// The manual's example starts here.
const Pattern division("Div(x, root = shared Sqrt(v))");

// x / Sqrt(v) = x * Reciprocal(Sqrt(v)), for a target with a fast inverse square root.
Outcome use_reciprocal(const Node& node, Patch& patch) {
  const auto found = division.match(node, patch.facts());
  if (!found) return no_match;
  if (patch.facts().dtype(node.output()) != DataType::float32) return decline("it is not float32");
  const Value inverse = patch.op("Reciprocal", {(*found)["root"]});
  return patch.replace(node, patch.op("Mul", {(*found)["x"], inverse}));
}

Report use_reciprocals(Model& model) {
  return rewrite(model, {{"use-reciprocal", division.roots(), use_reciprocal, division.depth()}});
}
// The manual's example ends here.

/// Folding each of its two ConstantOfShape nodes adds 40,000 bytes to 4,000 of weights.
constexpr const char* two_large_results = R"(
  g (float[1] x, float[1000] W) => (y, z, w) <int64[1] s = {10000}> {
    a = ConstantOfShape<value = float[1] {2}>(s)  y = Add(x, a)
    b = ConstantOfShape<value = float[1] {3}>(s)  z = Add(x, b)  w = Add(x, W) })";

}  // namespace

TEST_CASE("the manual's example of a rule is this one, and works") {
  const std::string source = read_file(SOURCE_DIR "/tests/simplify/passes_test.cpp");
  const std::size_t start = source.find('\n', source.find("// The manual's example starts"));
  const std::size_t end = source.find("// The manual's example ends");
  const std::string block = "```cpp" + source.substr(start, end - start) + "```";
  CHECK(read_file(SOURCE_DIR "/docs/patterns.md").find(block) != std::string::npos);

  check_rewrite(use_reciprocals,
                "g (float[N] x) => (float[N] y) { v = Exp(x)  r = Sqrt(v)  y = Div(x, r) }",
                R"(g (float[N] x) => (float[N] y) {
                     v = Exp(x)  r = Sqrt(v)  i = Reciprocal(r)  y = Mul(x, i) })");
  check_unchanged(use_reciprocals,
                  "g (double[N] x) => (double[N] y) { r = Sqrt(x)  y = Div(x, r) }");
}

TEST_CASE("fold-constants folds, and leaves the rest to simplify") {
  check_rewrite([](Model& model) { return fold_constants(model); },
                R"(g (float[N] x) => (float[N] y) <float a = {2}, float b = {3}> {
                     c = Mul(a, b)  i = Identity(x)  y = Add(i, c) })",
                R"(g (float[N] x) => (float[N] y) <float c = {6}> {
                     i = Identity(x)  y = Add(i, c) })");
}

TEST_CASE("--max-growth is one budget for all folds") {
  const std::map<std::string, int> unfolded{
      {"auto", 2},  {"0", 2},   {"70000", 2}, {"120000", 0}, {"120KB", 0}, {"120 kib", 0},
      {"0.12M", 0}, {"1GB", 0}, {"10%", 2},   {"1200%", 2},  {"4000%", 0}};
  const Model original = with_weights(two_large_results);
  for (const auto& [budget, count] : unfolded) {
    INFO(budget);
    Model model = original.clone();
    const Report report = fold_constants(model, {.max_growth = budget});
    CHECK(op_counts(model)["ConstantOfShape"] == count);
    CHECK(mentions(report, "--max-growth") == (count > 0));
    check_same_results(original, model);
  }
}

TEST_CASE("a second run does not fold what the budget refused") {
  Model model = with_weights(two_large_results);
  CHECK(mentions(simplify(model, {.max_growth = "70KB"}), "--max-growth"));
  CHECK(simplify(model, {.max_growth = "70KB"}).changes == 0);
  CHECK(op_counts(model)["ConstantOfShape"] == 2);
}

TEST_CASE("bytes that a fold frees go back to the share that paid for them") {
  // Each mask is made in a small step. It goes, with its shape, in one that counts as large.
  std::string layers;
  for (int i = 0; i < 40; ++i) {
    layers += fmt::format(R"(
        shape{0} = Constant<value_ints = [1, 1, 16, 16]>()
        flat{0} = ConstantOfShape<value = float[1] {{1}}>(size)
        mask{0} = Reshape(flat{0}, shape{0})
        y{1} = Pow(mask{0}, y{0}))",
                          i, i + 1);
  }
  const Model original = with_weights(
      "g (float[1,1,16,16] y0) => (float[1,1,16,16] y40) <int64[2] size = {16, 16}> {" + layers +
      "}");
  Model model = original.clone();
  CHECK_FALSE(mentions(simplify(model), "--max-growth"));
  CHECK(model.graph().node_count() == 40);
  check_same_results(original, model);
}

TEST_CASE("a fold that does not grow needs no budget") {
  Model model = with_weights("g (float[1] x, float[99,99] W) => (y) { n = Neg(W)  y = Add(x, n) }");
  fold_constants(model, {.max_growth = "0"});
  CHECK(operators_of(model) == "Add");
}

TEST_CASE("a wrong option is named, and nothing changes") {
  Model model = with_weights(two_large_results);
  const std::string before = structure_of(model);
  for (const char* budget : {"", "-1", "lots", "nan", "5XB", "5KM", "%", "1e999"}) {
    INFO(budget);
    const Error error = error_of([&] { simplify(model, {.max_growth = budget}); });
    CHECK(error.code() == ErrorCode::invalid_argument);
    CHECK(std::string(error.what()).find("--max-growth") != std::string::npos);
  }
  const Error error = error_of([&] { simplify(model, {.skip = {"fuse-gem"}}); });
  CHECK(error.code() == ErrorCode::invalid_argument);
  CHECK(std::string(error.what()).find("fuse-gemm") != std::string::npos);
  CHECK(structure_of(model) == before);
}

TEST_CASE("an opset from the future is refused") {
  Model model = parse("g (float[N] x) => (float[N] y) { y = Relu(x) }");
  model.set_opset("", 99);
  CHECK(error_of([&] { simplify(model); }).code() == ErrorCode::unsupported);
}

TEST_CASE("an input's default folds only with --freeze-initializers") {
  const Model original = parse(R"(g (float[N] x, float[1] k = {2}) => (float[N] y) {
                                    e = Exp(k)  y = Mul(x, e) })");
  Model model = original.clone();
  CHECK(mentions(simplify(model), "--freeze-initializers"));
  CHECK(structure_of(model) == structure_of(original));

  simplify(model, {.freeze_initializers = true});
  CHECK(operators_of(model) == "Mul");
  CHECK(model.graph().inputs().size() == 1);
  check_same_results(original, model);
}

TEST_CASE("IR 3, which must list every weight as an input, folds and stays valid") {
  const Model original = parse(R"(<ir_version: 3, opset_import: ["" : 8]>
    g (float[N] x, float[1] k = {2}) => (float[N] y) { e = Exp(k)  y = Mul(x, e) })");
  Model model = original.clone();
  simplify(model, {.freeze_initializers = true});
  const TempDir dir;
  save(model, dir / "old.onnx");
  const Model saved = load(dir / "old.onnx");
  CHECK(operators_of(saved) == "Mul");
  CHECK(saved.graph().required_inputs().size() == 1);
  check_same_results(original, saved);
}

TEST_CASE("--use-runtime folds what has no kernel, but nothing random") {
  const Model original =
      with_weights("g (float[1] x, float[3,3] A) => (y) { d = Det(A)  y = Add(x, d) }");
  Model model = original.clone();
  fold_constants(model);
  CHECK(operators_of(model) == "Add Det");
  fold_constants(model, {.use_runtime = true});
  CHECK(operators_of(model) == "Add");
  check_same_results(original, model);

  check_unchanged([](Model& each) { return fold_constants(each, {.use_runtime = true}); },
                  "g () => (float[3] y) { y = RandomNormal<shape = [3]>() }");
}

TEST_CASE("wrong declared shapes decide nothing") {
  const char* body = R"({ a = Relu(x)  i = Identity(a)  s = Shape(i)  y = Cast<to = 1>(s) })";
  const Model honest = parse(std::string("g (float[N,3] x) => (float[2] y) ") + body);
  for (const char* declared : {"<float[1,3] a> ", "<float[-1,7] a> ", "<float[4] a> "}) {
    INFO(declared);
    Model model = parse(std::string("g (float[N,3] x) => (float[2] y) ") + declared + body);
    simplify(model);
    check_same_results(honest, model);
  }
}

TEST_CASE("an unknown operator is a wall, with work done on both sides") {
  Model model = parse(R"(<ir_version: 8, opset_import: ["" : 17, "my" : 1]>
    g (float[N,3] x) => (float[N,3] y) {
      a = Identity(x)  b = Transpose(a)  c = my.Relu<gain = 2>(b)  d = Transpose(c)
      e = Neg(d)  y = Neg(e) })");
  simplify(model);
  CHECK(operators_of(model) == "Relu Transpose Transpose");
  CHECK(model.graph().value("c").producer().value().int_attribute("gain", 0) == 2);
  CHECK(model.opset("my") == 1);
}

TEST_CASE("the interface, opset, metadata and surviving names are kept") {
  const Model original = load(testdata("classifier.onnxtxt"));
  Model model = original.clone();
  simplify(model);
  check_same_results(original, model);
  CHECK(model.graph().node_count() < original.graph().node_count());
  CHECK(model.opsets() == original.opsets());
  CHECK(model.metadata() == original.metadata());
  CHECK(model.provenance() == original.provenance());
  CHECK(model.graph().name() == original.graph().name());
  CHECK(model.graph().input("image").type() == original.graph().input("image").type());
  CHECK(model.graph().output("probabilities").type() ==
        original.graph().output("probabilities").type());
  CHECK(model.graph().node("relu").output().name() == "features");
  CHECK(model.graph().value("normalised").producer_if("Conv"));
}

TEST_CASE("a value that a scale has moved through is named after the old one") {
  Model model = with_weights(R"(
    g (float[2,3,4] x, float[4,4] W, float[4,4] V) => (y, z) <float k = {3}> {
      q = MatMul(x, W)  t = Transpose<perm = [1,0,2]>(q)  a = Mul(t, k)  y = Mul(a, k)
      b = Mul(x, k)  r = Relu(b)  z = MatMul(r, V) })");
  simplify(model);
  CHECK(model.graph().value("q_rescaled").producer_if("MatMul"));
  CHECK(model.graph().value("r_rescaled").producer_if("Relu"));
  CHECK_FALSE(model.graph().find_value("q"));
  CHECK_FALSE(model.graph().find_value("r"));
}

TEST_CASE("the report has a table, and reasons only with --explain") {
  const Model original = with_weights(R"(
    g (float[N] x) => (y, m) { i = Identity(x)  [drop] y, m = Dropout(i) })");
  Model model = original.clone();
  const Report plain = simplify(model);
  CHECK(mentions(plain, "Identity                            1            0"));
  CHECK(mentions(plain, "all nodes                           2            1"));
  CHECK_FALSE(mentions(plain, "stays"));
  const Report explained = simplify(model, {.explain = true});
  CHECK(mentions(explained, "'drop'"));
  CHECK(mentions(explained, "stays: its mask is used (remove-dropout)"));
}

TEST_CASE("real models shrink, keep their results, and do not change again") {
  for (const char* name : {"general/mnist_cntk_opset8.onnx", "general/lenet_local_functions.onnx",
                           "general/dtln_keras_lstm.onnx", "yolo/ultraface_rfb_320.onnx"}) {
    INFO(name);
    const Model original = load(corpus(name));
    Model model = original.clone();
    simplify(model, {.freeze_initializers = true});
    CHECK(operators_of(model).size() < operators_of(original).size());
    check_same_results(original, model, 1e-3);
    CHECK(simplify(model).changes == 0);
  }
}

}  // namespace onnx_surgeon::test
