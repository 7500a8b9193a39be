#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cmath>
#include <limits>

#include "onnx_surgeon/io.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/passes/fuse_attention.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/runtime.h"
#include "support/cases.h"

namespace onnx_surgeon::test {
namespace {

/// Two queries and two keys. `masking` turns `s` into `masked`, and `ending` turns `p` into `w`.
Model masked_model(const std::string& masking, const std::string& ending = "w = Identity(p)") {
  return parse(R"(
    g (bool[2,2] open, float[2,2] bias) => (float[1,1,2,1] y)
    <float[1,1,2,1] q = {1, 1}, float[1,1,1,2] k = {0, 1}, float[1,1,2,1] v = {2, 4},
     float zero = {0}, float lowest = {-3.4028234663852886e38}, float low = {-10000},
     float never = {-inf}> {
      s = MatMul(q, k)
    )" + masking + "\n p = Softmax(masked)\n" +
                   ending + "\n y = MatMul(w, v) }",
               23);
}

/// The result for the first query, whose keys are all masked.
double wholly_masked(const Model& model, double bias = 0) {
  const NamedTensors inputs{
      {"open", Tensor::of_doubles(DataType::boolean, {2, 2}, {0, 0, 1, 0})},
      {"bias", Tensor::of_doubles(DataType::float32, {2, 2}, {bias, bias, 0, bias})}};
  return run(model, inputs).front().second.to_doubles().front();
}

constexpr auto nan_guard = "bad = IsNaN(p)  w = Where(bad, zero, p)";

}  // namespace

TEST_CASE("a row that the lowest number masks wholly keeps the mean of the values") {
  for (const char* masking :
       {"m = Where(open, zero, lowest)  masked = Add(s, m)", "masked = Where(open, s, lowest)",
        "shut = Not(open)  f = Cast<to = 1>(shut)  m = Mul(f, lowest)  masked = Add(s, m)"}) {
    INFO(masking);
    Model model = masked_model(masking);
    REQUIRE(wholly_masked(model) == 3);
    const Report report = fuse_attention(model);
    CHECK(report.warnings.empty());
    CHECK(mentions(report, "wholly masked row"));
    CHECK(wholly_masked(model) == 3);
    set_opset(model, {.version = 17});
    CHECK(wholly_masked(model) == 3);
  }
}

TEST_CASE("a mask that is an input may hold the lowest number or minus infinity") {
  Model model = masked_model("masked = Add(s, bias)", nan_guard);
  CHECK(fuse_attention(model).warnings.empty());
  CHECK(wholly_masked(model, std::numeric_limits<float>::lowest()) == 3);
  CHECK(wholly_masked(model, -std::numeric_limits<double>::infinity()) == 0);
}

TEST_CASE("fuse-attention warns of just the wholly masked rows that change") {
  struct Row {
    const char* masking;
    const char* ending;
    const char* warning;
  };
  for (const Row& row :
       {Row{"masked = Where(open, s, never)", "w = Identity(p)", "gave NaN"},
        Row{"masked = Where(open, s, never)", nan_guard, nullptr},
        Row{"masked = Where(open, s, low)", "w = Identity(p)", "gave the mean"},
        Row{"masked = Where(open, s, low)", "w = Where(open, p, zero)", nullptr},
        Row{"m = Where(open, zero, low)  masked = Add(s, m)", nan_guard, nullptr}}) {
    INFO(row.masking << "; " << row.ending);
    Model model = masked_model(row.masking, row.ending);
    const double before = wholly_masked(model);
    const Report report = fuse_attention(model);
    REQUIRE(report.counts.at("fused") == 1);
    CHECK((std::isnan(before) || !std::isnan(wholly_masked(model))));
    // Releases of ONNX Runtime differ on such rows, so the judge is ONNX's own definition.
    set_opset(model, {.version = 17});
    const bool differs = !(std::abs(wholly_masked(model) - before) < 1e-3);
    CHECK(differs == (row.warning != nullptr));
    CHECK(report.warnings.size() == (differs ? 1 : 0));
    CHECK(report.counts.at("masked rows") == report.warnings.size());
    if (row.warning) CHECK(mentions(report, row.warning));
  }
}

TEST_CASE("softmax_precision, which TensorRT refuses, is written only on request") {
  for (const bool asked : {false, true}) {
    Model model = parse(R"(
      g (float16[1,2,4,4] x) => (float16[1,2,4,4] y) {
        s = MatMul(x, x)  wide = Cast<to = 1>(s)  p = Softmax(wide)  half = Cast<to = 10>(p)
        y = MatMul(half, x)
      })",
                        23);
    fuse_attention(model, {.onnxruntime_only = asked});
    const auto node = model.graph().output("y").producer_if("Attention");
    REQUIRE(node);
    CHECK(node->int_attribute("softmax_precision", 0) == (asked ? 1 : 0));
  }
}

TEST_CASE("set-opset writes the usual Attention out in a few nodes") {
  const Model original = parse(R"(
    g (float[b,4,3,4] q, float[b,2,5,4] k, float[b,2,5,6] v, float[3,5] bias) => (float[b,4,3,6] y) {
      y = Attention<is_causal = 1>(q, k, v, bias)
    })",
                               23);
  for (const int version : {11, 14, 22}) {
    Model model = original.clone();
    set_opset(model, {.version = version});
    if (version == 22) CHECK(model.graph().node_count() <= 16);
    check_same_results(original, model);
  }
}

TEST_CASE("fuse-attention fails below opset 23, with the cure") {
  Model model = parse("g (float[2] x) => (float[2] y) { y = Softmax(x) }", 22);
  const Error error = error_of([&] { fuse_attention(model); });
  CHECK(error.code() == ErrorCode::unsupported);
  CHECK(error.hint().find("set-opset=23") != std::string::npos);
}

TEST_CASE("attention in a function is left for after inlining, and the report says so") {
  Model model = parse(R"(
    <ir_version: 10, opset_import: ["" : 23, "mine" : 1]>
    g (float[1,2,4,4] x) => (float[1,2,4,4] y) { y = mine.Attend(x) }
    <domain: "mine", opset_import: ["" : 23]>
    Attend (a) => (b) { s = MatMul(a, a)  p = Softmax(s)  b = MatMul(p, a) })");
  const Report report = fuse_attention(model);
  CHECK(report.changes == 0);
  CHECK(mentions(report, "--pass inline"));
}

TEST_CASE("exported transformers fuse, and keep their results") {
  for (const char* name : {"llama_ts17", "llama_dy18", "bert_dy18", "t5enc_ts17"}) {
    INFO(name);
    const Model original = load(corpus(std::string("language/") + name + ".onnx"));
    Model model = original.clone();
    set_opset(model, {.version = 23});
    CHECK(fuse_attention(model).counts.at("fused") == 2);
    for (const char* sample : {".0.npz", ".1.npz"}) {
      const NamedTensors inputs = load_npz(corpus(std::string("language/") + name + sample));
      const auto expected = run(original, inputs).front().second.to_doubles();
      const auto found = run(model, inputs).front().second.to_doubles();
      CHECK_THAT(found, Catch::Matchers::Approx(expected).margin(1e-4));
    }
  }
}

}  // namespace onnx_surgeon::test
