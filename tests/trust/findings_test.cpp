// What the fuzzers and the property tests have found.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/frame_results.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/passes/fp16.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/runtime.h"
#include "scene.h"

namespace onnx_surgeon::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("strings that are not UTF-8 survive a .npy file") {
  const TempDir dir;
  const Tensor texts = Tensor::of_strings({3}, {"\x9e\xd7", "plain", "\xf7\xbf\xbf\xbf"});
  save_npy(texts, dir / "a.npy");
  CHECK(load_npy(dir / "a.npy") == texts);
}

TEST_CASE("check accepts a Reshape to a shape that a custom operator computes") {
  CHECK_NOTHROW(check(parse(R"(<ir_version: 8, opset_import: ["" : 17, "mine" : 1]>
    g (float[6] x) => (float[2,3] y) { shape = mine.Sizes(x)  y = Reshape(x, shape) })")));
}

TEST_CASE("simplify enters a loop whose own inputs it has just changed") {
  Model model = parse(R"(
    g (float[2] x, int64 n) => (float[2] y, int64 z) <int64 turns = {3}, int64 same = {3}, bool go = {1}> {
      z = Add(n, turns)
      y = Loop(same, go, x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {
        d = Identity(c)
        once = Relu(v)
        w = Relu(once)
      }>
    })");
  simplify(model);
  CHECK(op_counts(model).at("Relu") == 1);
}

TEST_CASE("one simplify is enough where the first Shape to hold a size is removed") {
  Model model = parse(R"(
    g (float[N,3] a, float[N,5] b) => (float[1] y, float[1] z) <int64 first = {0}, int64[1] axes = {0}, int64[1] second = {1}> {
      early = Shape(a)
      late = Shape(b)
      three = Gather(early, second)
      y = Cast<to = 1>(three)
      n = Gather(late, first)
      list = Unsqueeze(n, axes)
      z = Cast<to = 1>(list)
    })");
  simplify(model);
  CHECK(op_counts(model).contains("Slice"));
  CHECK(simplify(model).changes == 0);
}

TEST_CASE("one simplify is enough for the sizes in an inlined branch") {
  Model model = parse(R"(
    g (float[H,W] x) => (float[2] y) <bool always = {1}, int64 first = {0}, int64 second = {1}, int64[1] axes = {0}> {
      y = If(always) <
        then_branch = t () => (float[2] sizes) {
          shape = Shape(x)
          w = Gather(shape, second)
          ws = Unsqueeze(w, axes)
          twin = Shape(x)
          h = Gather(twin, first)
          hs = Unsqueeze(h, axes)
          both = Concat<axis = 0>(ws, hs)
          sizes = Cast<to = 1>(both)
        },
        else_branch = e () => (float[2] zeros) { zeros = Constant<value = float[2] {0, 0}>() }>
    })");
  simplify(model);
  CHECK_FALSE(op_counts(model).contains("Unsqueeze"));
  CHECK(simplify(model).changes == 0);
}

TEST_CASE("a count that comes out as 0 still copies a size in Reshape") {
  const Model original = parse(R"(
    g (float[4] x) => (int64[3] y) <float zero = {0}, int64[1] two = {2}, int64[1] rest = {-1}, int64[1] axes = {0}> {
      mask = Greater(x, zero)
      kept = Compress<axis = 0>(x, mask)
      row = Unsqueeze(kept, axes)
      count = Shape(kept)
      target = Concat<axis = 0>(count, rest, two)
      pairs = Concat<axis = 0>(row, row)
      turned = Reshape(pairs, target)
      y = Shape(turned)
    })");
  Model model = original.clone();
  simplify(model);
  const auto shape_for = [&](const std::vector<float>& x) {
    return run(model, {{"x", Tensor::of(x)}}).at(0).second.to_ints();
  };
  CHECK(shape_for({1, -1, 1, 1}) == Ints{3, 1, 2});
  CHECK(shape_for({-1, -1, -1, -1}) == Ints{2, 0, 2});
}

TEST_CASE("no -1 is put beside a batch that a Slice may have emptied") {
  Model model = parse(R"(
    g (float[N,H,W] x) => (float[?,?] y) <int64[1] one = {1}, int64[1] end = {9}, int64[1] rest = {-1}> {
      tail = Slice(x, one, end)
      h = Shape<start = 1, end = 2>(tail)
      w = Shape<start = 2>(tail)
      area = Mul(h, w)
      target = Concat<axis = 0>(rest, area)
      y = Reshape(tail, target)
    })");
  simplify(model);
  const Tensor x = Tensor::of({1, 2, 3}, std::vector<float>(6));
  CHECK(run(model, {{"x", x}}).at(0).second.dims() == Ints{0, 6});
}

TEST_CASE("a new batch size is refused where a Reshape's size would overflow") {
  Model model = parse(R"(
    g (float[1,4611686018427387904] x) => (float[?] y) <int64[1] flat = {4611686018427387904}> {
      y = Reshape(x, flat)
    })");
  CHECK(error_of([&] { set_shapes(model, {.batch = "3"}); }).code() == ErrorCode::unsupported);
}

TEST_CASE("what would crash ONNX's inference does not reach it") {
  const std::map<std::string, std::string> complaints{
      {"y, mean = LayerNormalization<axis = 2147483648>(x, x)", "axis 2147483648"},
      {"y = Attention<q_num_heads = 1, kv_num_heads = 0>(x, x, x)", "kv_num_heads 0"},
      {"y = DepthToSpace<blocksize = 4611686018427387904>(image)", "blocksize"},
      {"y = GatherND<batch_dims = -2>(x, index)", "batch_dims -2"},
      {"y = OneHot(index, none, pair)", "depth is empty"},
      {"y = Split<num_outputs = 2147483648>(x)", "num_outputs"},
      {"parts = SplitToSequence(x, zero)  y = SequenceAt(parts, zero)", "parts of size 0"},
      {"y = AffineGrid(x, endless)", "too many elements"},
      {"y = ConstantOfShape(endless)", "too many elements"},
      {"y = Expand(x, endless)", "too many elements"},
      {"y = Reshape(x, endless)", "too many elements"},
      {"y = Resize(x, , , endless)", "too many elements"}};
  const std::string header = R"(
    g (float[2,2,3] x, float[1,4,1,1] image, int64[2,1] index, int64[1099511627776] endless)
    => (float[?,?,?] y) <int64 zero = {0}, int64[0] none = {}, float[2] pair = {0, 1}>)";
  for (const auto& [nodes, complaint] : complaints) {
    INFO(nodes);
    Model model = parse(fmt::format("{} {{ {} }}", header, nodes), 23);
    CHECK(error_of([&] { check(model); }).message().find(complaint) != std::string::npos);
    CHECK_NOTHROW(simplify(model));
  }
}

TEST_CASE("a new batch size is refused where a Resize has endless sizes") {
  Model model = parse(R"(
    g (float[1,1,2,2] x) => (float[?,?,?,?] y) <int64[1] length = {1099511627776}> {
      sizes = ConstantOfShape<value = int64[1] {1}>(length)
      y = Resize(x, , , sizes)
    })");
  CHECK(error_of([&] { set_shapes(model, {.batch = "3"}); }).code() == ErrorCode::unsupported);
}

TEST_CASE("check accepts a custom operator before one that reads its input's type") {
  for (const char* node : {"EyeLike", "RegexFullMatch", "ai.onnx.ml.LabelEncoder"}) {
    INFO(node);
    CHECK_NOTHROW(check(from_text(fmt::format(
        R"(<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 4, "vendor": 1]>
           g (float[2,2] x) => (float[2,2] y) {{ a = vendor.Op(x)  y = {}(a) }})",
        node))));
  }
}

TEST_CASE("set-opset refuses a Slice that opset 10 misjudges") {
  const auto convert = [](const char* axis, int version) {
    Model model = parse(fmt::format(R"(
      g (float[N,4] x) => (float[?,?] y) <int64[1] from = {{1}}, int64[1] to = {{3}}, int64[1] axes = {{{}}}> {{
        y = Slice(x, from, to, axes)
      }})",
                                    axis));
    set_opset(model, {.version = version});
  };
  CHECK(error_of([&] { convert("0", 10); }).code() == ErrorCode::unsupported);
  CHECK_NOTHROW(convert("1", 10));
  CHECK_NOTHROW(convert("0", 11));
}

TEST_CASE("set-opset refuses a stride that would overflow") {
  Model model = parse(R"(
    g (float[1,1,4] x) => (float[1,1,1] y) {
      y = AveragePool<ceil_mode = 1, kernel_shape = [2], strides = [9223372036854775807]>(x)
    })");
  CHECK(error_of([&] { set_opset(model, {.version = 22}); }).code() == ErrorCode::unsupported);
}

TEST_CASE("Squeeze gets its axes in order below opset 11") {
  const Model original =
      parse("g (float[1,3,1,W] x) => (float[3,W] y) { y = Squeeze<axes = [-2, 0]>(x) }", 12);
  Model model = original.clone();
  set_opset(model, {.version = 10});
  check_same_results(original, model);
}

TEST_CASE("a scale that no size can hold does not reach ONNX's inference") {
  const Model model = parse(R"(
    g (float[1,2] x) => (float[1,N] y) <float[2] scales = {1, inf}> { y = Upsample(x, scales) })",
                            9);
  CHECK_THAT(error_of([&] { check(model); }).what(), ContainsSubstring("scale is out of range"));
}

TEST_CASE("a depth that is no number does not reach ONNX's inference") {
  const Model model = parse(R"(
    g (int64[3] x, float[2] v) => (float[3,N] y) <float depth = {nan}> { y = OneHot(x, depth, v) })");
  CHECK_THAT(error_of([&] { check(model); }).what(), ContainsSubstring("depth is out of range"));
}

TEST_CASE("a Range that cannot be counted does not reach ONNX's inference") {
  for (const char* type : {"float", "double"}) {
    for (const auto& [limit, step] : {std::pair{"nan", "1"}, {"1e30", "1"}, {"4", "0"}}) {
      const Model model =
          parse(fmt::format("g () => ({0}[N] y) <{0} a = {{0}}, {0} b = {{{1}}}, {0} c = {{{2}}}> "
                            "{{ y = Range(a, b, c) }}",
                            type, limit, step));
      CHECK_THAT(error_of([&] { check(model); }).what(), ContainsSubstring("length is out of"));
    }
  }
}

TEST_CASE("sizes whose sum overflows do not reach ONNX's inference") {
  const Model model = parse(R"(
    g (float[6] x) => (float[?] a, float[?] b) <int64[2] sizes = {9223372036854775807, 4}> {
      a, b = Split(x, sizes)
    })");
  CHECK_THAT(error_of([&] { check(model); }).what(), ContainsSubstring("sizes are out of range"));
}

TEST_CASE("a call with too few outputs does not reach ONNX Runtime") {
  const Model model = from_text(R"(
    <ir_version: 8, opset_import: ["" : 13, "local" : 1]>
    g (float[2] x) => (float[2] y) { y = local.F(x) }
    <domain: "local", opset_import: ["" : 13]>
    F (p) => (a, b) { a = Neg(p)  b = Abs(p) })");
  const Error error = error_of([&] { run(model, {{"x", Tensor::of<float>({1, 2})}}); });
  CHECK_THAT(error.hint(), ContainsSubstring("inline"));
}

TEST_CASE("no Cast by number is written where Cast names its type in words") {
  Model model = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }", 5);
  const Error error = error_of([&] { fp16(model, {.keep_io = true, .no_measure = true}); });
  CHECK_THAT(error.hint(), ContainsSubstring("13"));
  CHECK_FALSE(op_counts(model).contains("Cast"));
}

TEST_CASE("only a keepdims of 1 keeps the axes, as in ONNX and its runtime") {
  const Model model = parse("g (float[2,3] x) => (float y) { y = ReduceMax<keepdims = 4>(x) }");
  CHECK_NOTHROW(check(model));
  CHECK(Inference(model).type(model.graph().output("y")).rank() == 0U);
}

TEST_CASE("the factors of seven frames are not applied to the boxes of one") {
  Model model =
      parse(R"(g (uint8[7,3,8,8] x, float[1,2,4] raw, float[1,2] factor) => (float[1,2,4] y) {
      real = Cast<to = 1>(x)  peak = ReduceMax<keepdims = 0>(real)  y = Add(raw, peak) })");
  const Value frame = model.graph().input("x");
  record_input(frame, {.resize = ImageSize{4, 4}, .fit = Fit::stretch});
  record_boxes(model.graph().output("y"), {.units = BoxUnits::pixels, .divided_by = "factor"});
  CHECK_THAT(error_of([&] { map_results_to_frame(model, frame); }).what(),
             ContainsSubstring("that of the frames is 7"));
}

TEST_CASE("a Concat is not left with an omitted input alone") {
  Model model = parse(R"(g (float[N,0] x) => (float[N,?] y) { y = Concat<axis = 1>(x, "") })");
  simplify(model);
  CHECK_NOTHROW(check(model));
}

TEST_CASE("results are not mapped by a record that their shape contradicts") {
  const auto [holds, shape] = GENERATE(table<RowContent, std::string>({
      {RowContent::corners, "1,2,6"},
      {RowContent::rotated, "1,2,4"},
      {RowContent::keypoints, "1,2,3,1099511627776"},
      {RowContent::full_masks, "1,2,3"},
  }));
  Model model = parse(fmt::format(R"(g (uint8[1,3,8,8] x, float[{0}] raw) => (float[{0}] y) {{
      real = Cast<to = 1>(x)  peak = ReduceMax<keepdims = 0>(real)  y = Add(raw, peak) }})",
                                  shape));
  const Value frame = model.graph().input("x");
  record_input(frame, {.resize = ImageSize{4, 4}, .fit = Fit::letterbox});
  record_boxes(model.graph().output("y"), {.units = BoxUnits::pixels, .holds = holds});
  CHECK_THAT(error_of([&] { map_results_to_frame(model, frame); }).what(),
             ContainsSubstring("its record says"));
}

}  // namespace onnx_surgeon::test
