// cast-io and transpose-io.

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/descriptions.h"
#include "onnx_surgeon/passes/cast_io.h"
#include "onnx_surgeon/passes/transpose_io.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

/// `before` becomes `after`, which is valid.
Report check_becomes(const Pass& pass, std::string_view before, std::string_view after) {
  Model model = parse(before);
  Report report = pass(model);
  CHECK(structure_of(model) == structure_of(parse(after)));
  check(model);
  return report;
}

Pass casting(const Names& types) {
  return [types](Model& model) { return cast_io(model, {.types = types}); };
}

TEST_CASE("cast-io adds no Cast where the readers take the new type") {
  const std::string body =
      R"( => (float[N,2] y, float[N,1] f) <float[2,2] t = {1,2,3,4}, int64[1] a = {1}> {
    y = Gather(t, ids)  u = Unsqueeze(ids, a)  f = Cast<to = 1>(u) })";
  const Report report =
      check_becomes(casting({"int64=int32"}), "g (int64[N] ids)" + body, "g (int32[N] ids)" + body);
  CHECK(report.counts.at("casts") == 0);
  CHECK(report.warnings.empty());
  check_becomes(casting({"x=int32"}),
                "g (int64[2] x) => (int32[2] y) { c = Cast<to = 6>(x) y = Neg(c) }",
                "g (int32[2] x) => (int32[2] y) { y = Neg(x) }");
}

TEST_CASE("cast-io casts once for the readers that need the old type, in subgraphs too") {
  const auto text = R"(g (int64[N] x, float[N] like, bool c) => (int64[N] y, int64[N] z) {
    z = CastLike(like, x)
    y = If(c) <then_branch = t () => (int64[N] p) { p = Neg(x) },
               else_branch = e () => (int64[N] q) { q = Identity(x) }> })";
  Model model = parse(text);
  cast_io(model, {.types = {"x=int32"}});
  CHECK(op_counts(model).at("Cast") == 1);
  CHECK(type_of(model, "x") == "int32[N]");
  check_same_results(parse(text), model);
}

TEST_CASE("cast-io merges an output's Cast, unless the model rounds with it") {
  const Report report = check_becomes(
      casting({"int64=int32"}), "g (int32[2] x) => (int64[2] y) { n = Neg(x) y = Cast<to = 7>(n) }",
      "g (int32[2] x) => (int32[2] y) { y = Neg(x) }");
  CHECK(report.warnings.empty());
  check_becomes(casting({"y=float32"}), "g (float[2] x) => (int32[2] y) { y = Cast<to = 6>(x) }",
                "g (float[2] x) => (float[2] y) { i = Cast<to = 6>(x) y = Cast<to = 1>(i) }");
}

TEST_CASE("cast-io leaves an output's readers their type, and says what may not fit") {
  const Report report =
      check_becomes(casting({"int64=int16", "y*=int32", "x=int64"}),
                    "g (int64[2] x) => (int64[2] y, int64[2] z) { y = Neg(x) z = Abs(y) }",
                    R"(g (int64[2] x) => (int32[2] y, int16[2] z) {
           n = Neg(x) a = Abs(n) y = Cast<to = 6>(n) z = Cast<to = 5>(a) })");
  check_mentions(all_of(report.warnings), "output 'y': numbers that do not fit in int32");
}

TEST_CASE("an output's symbols, which may be wrong, are not left on an inner value") {
  Model model = parse("g (float[N] x) => (float[anchors] y) { y = Neg(x) }");
  cast_io(model, {.types = {"y=float64"}});
  CHECK(type_of(model, "y") == "float64[anchors]");
  CHECK(to_string(model.graph().output("y").producer()->input(0).type()) == "float32[?]");
}

TEST_CASE("cast-io refuses what it cannot do") {
  const auto refuses = [](const Names& types, ErrorCode code, std::string_view words) {
    check_refused(parse(R"(g (string[1] s, int64[1] big, float[1] x) => (float[1] y)
                           <int64[1] big = {5000000000}> { y = Neg(x) })",
                        11),
                  casting(types), code, words);
  };
  refuses({"x=int4"}, ErrorCode::invalid_argument, "'int4'");
  refuses({"q*=int32"}, ErrorCode::not_found, "q*");
  refuses({"x=float16", "s=int32"}, ErrorCode::unsupported, "string");
  refuses({"big=int32"}, ErrorCode::unsupported, "default");
  refuses({"x=bfloat16"}, ErrorCode::unsupported, "set-opset");
  refuses({"x=int32", "x=int8"}, ErrorCode::invalid_argument, "two types");
}

constexpr auto planar_frames =
    "g (uint8[1,3,2,4] frame) => (float[1,3,2,4] y) { y = Cast<to = 1>(frame) }";

TEST_CASE("a frame's record follows its layout, and goes with its type") {
  Model model = parse(planar_frames);
  const Value frame = model.graph().input("frame");
  record_input(frame, {.channels = ChannelOrder::bgr});
  transpose_io(model, {.to = "NHWC"});
  CHECK(describe_input(frame) ==
        InputDescription{.layout = PixelLayout::interleaved, .channels = ChannelOrder::bgr});
  CHECK(transpose_io(model, {.to = "nhwc"}).changes == 0);
  CHECK(transpose_io(model, {.to = "nhwc", .inputs = {"frame"}}).changes == 0);
  check_mentions(all_of(cast_io(model, {.types = {"frame=float32"}}).warnings), "record");
  CHECK_FALSE(describe_input(frame));
}

TEST_CASE("transpose-io moves the channels, and the way back leaves no Transpose") {
  const auto text = "g (float[N,3,1,2] x) => (float[N,3,1,2] y) { y = Neg(x) }";
  Model model = parse(text);
  transpose_io(model, {.to = "nhwc"});
  CHECK(type_of(model, "x") == "float32[N,1,2,3]");
  const Tensor pixels = Tensor::of<float>({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK(run(model, {{"x", pixels}}).at(0).second ==
        Tensor::of<float>({1, 3, 1, 2}, {-1, -4, -2, -5, -3, -6}));
  transpose_io(model, {.to = "nhwc", .outputs = {"y"}});
  CHECK(run(model, {{"x", pixels}}).at(0).second ==
        Tensor::of<float>({1, 1, 2, 3}, {-1, -2, -3, -4, -5, -6}));
  transpose_io(model, {.to = "nchw", .inputs = {"*"}, .outputs = {"*"}});
  CHECK(structure_of(model) == structure_of(parse(text)));
}

TEST_CASE("transpose-io merges with any Transpose beside it") {
  check_becomes(
      [](Model& m) { return transpose_io(m, {.to = "nhwc", .inputs = {"x"}, .outputs = {"y"}}); },
      R"(g (float[2,3,4,5] x) => (float[3,2,5,4] y) {
           a = Transpose<perm = [1,0,2,3]>(x) b = Neg(a) y = Transpose<perm = [0,1,3,2]>(b) })",
      R"(g (float[2,4,5,3] x) => (float[3,5,4,2] y) {
           a = Transpose<perm = [3,0,1,2]>(x) b = Neg(a) y = Transpose<perm = [0,3,2,1]>(b) })");
}

TEST_CASE("transpose-io does not guess") {
  const auto refuses = [](const TransposeIoOptions& options, ErrorCode code,
                          std::string_view words) {
    check_refused(
        parse("g (float[1,3,4,4] a, float[1,3,4,4] b, float[4] c) => (float[1,3,4,4] y) { y = "
              "Sum(a, b, c) }"),
        [&](Model& m) { return transpose_io(m, options); }, code, words);
  };
  refuses({.to = "nhwc"}, ErrorCode::unsupported, "--input");
  refuses({.to = "nhwc", .inputs = {"c"}}, ErrorCode::shape_mismatch, "rank 4");
  refuses({.to = "nhwc", .outputs = {"z*"}}, ErrorCode::not_found, "z*");
  refuses({.to = "hwc"}, ErrorCode::invalid_argument, "nchw");

  Model packed =
      parse("g (uint8[1,1,2,6] frame) => (float[1,1,2,6] y) { y = Cast<to = 1>(frame) }");
  record_input(packed.graph().input("frame"), {.layout = PixelLayout::packed});
  check_refused(
      std::move(packed), [](Model& m) { return transpose_io(m, {.to = "nhwc"}); },
      ErrorCode::unsupported, "packed");
}

}  // namespace
}  // namespace onnx_surgeon::test
