#include "onnx_surgeon/passes/set_opset.h"

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

Pass to_opset(int version) {
  return [version](Model& model) { return set_opset(model, {.version = version}); };
}

/// Converts to each opset in turn, comparing with the original every time.
Model check_conversions(std::string_view text, int source, const std::vector<int>& targets) {
  const Model original = parse(text, source);
  Model model = original.clone();
  for (const int target : targets) {
    INFO(text << "\nfrom " << model.opset() << " to " << target);
    set_opset(model, {.version = target});
    CHECK(model.opset() == target);
    check_same_results(original, model);
  }
  return model;
}

TEST_CASE("settings move between attributes and inputs, and leave no constant behind") {
  const Model model = check_conversions(R"(
    g (float[N,4,6] x) => (float[N,1] y, float[N,2,2] top, int64[N,2,2] at) {
      c = Clip<min = 0.2, max = 0.7>(x)
      p = Pad<pads = [0,0,1,0,0,2], value = 0.5>(c)
      s = Slice<starts = [1], ends = [-1], axes = [2]>(p)
      a, b = Split<axis = 1>(s)
      d, e = Split<axis = 2, split = [2,5]>(b)
      u = Unsqueeze<axes = [1]>(a)
      q = Squeeze<axes = [1]>(u)
      m = ReduceMean<axes = [2], keepdims = 0>(q)
      y = ReduceSum<axes = [1]>(m)
      o = Dropout<ratio = 0.3>(e)
      top, at = TopK<k = 2>(o)
    })",
                                        9, {11, 13, 18, 21, 12, 9});
  CHECK(model.graph().initializers().empty());
}

TEST_CASE("softmax keeps the axes that it normalises over") {
  for (const std::string op : {"Softmax", "LogSoftmax", "Hardmax"}) {
    const std::string text =
        "g (float[N,3,4] x) => (float[N,3,4] y) { y = " + op + "<axis = 1>(x) }";
    CHECK(op_counts(check_conversions(text, 11, {13})).contains("Flatten"));
    CHECK(op_counts(check_conversions(text, 13, {9})).at("Transpose") == 2);
  }
  const Model last =
      check_conversions("g (float[N,4] x) => (float[N,4] y) { y = Softmax(x) }", 11, {13, 9});
  CHECK(last.graph().node_count() == 1);
}

TEST_CASE("Upsample and the first Resize keep their sampling") {
  for (const std::string mode : {"nearest", "linear"}) {
    check_conversions("g (float[1,2,4,5] x) => (float[1,2,6,15] y) { y = Upsample<mode = \"" +
                          mode + "\", scales = [1.0,1.0,1.5,3.0]>(x) }",
                      8, {9, 10, 11, 13, 19, 7});
    check_conversions(
        "g (float[1,2,10,10] x) => (float[1,2,6,5] y) <float[4] s = {1,1,0.6,0.5}> "
        "{ y = Resize<mode = \"" +
            mode + "\">(x, s) }",
        10, {18, 10});
  }
  check_conversions(R"(
    g (float[1,2,4,5] x) => (float[1,2,8,15] y) <int64[2] s = {8,15}> {
      y = Resize<axes = [2,3]>(x, "", "", s)
    })",
                    18, {13, 11, 9});
}

TEST_CASE("changed defaults and spellings keep their meaning") {
  check_conversions(R"(
    g (float[1,2,8,8] x) => (float[1,2,2,2] y) <float[1,4] r = {1,1,5,6}, int64[1] i = {0}> {
      y = RoiAlign<output_height = 2, output_width = 2>(x, r, i)
    })",
                    10, {16, 11});
  check_conversions(R"(
    g (float[1,2,4,4] x, float[1,3,3,2] grid) => (float[1,2,3,3] y) {
      y = GridSample<mode = "bicubic">(x, grid)
    })",
                    16, {20, 16});
  check_conversions("g (float[2,4,6,1] x) => (float[2,4,6,2] y) { y = DFT(x) }", 17, {20, 17});
  check_conversions("g (float[2,4,6,1] x) => (float[2,4,6,2] y) { y = DFT(x) }", 20, {17});
}

TEST_CASE("going down spells out what only later opsets abbreviate") {
  check_conversions(R"(
    g (float[2,7] x) => (float[2,3] a, float[2,3] b, float[2,1] c, float[2,10] p, int64[1] n,
                         float[2] last, float[2,2] gram) <int64[2] pads = {1,2}> {
      a, b, c = Split<axis = -1, num_outputs = 3>(x)
      axes = Constant<value_ints = [-1]>()
      p = Pad(x, pads, "", axes)
      n = Shape<start = -1>(x)
      i = Constant<value_int = -1>()
      last = Gather<axis = 1>(x, i)
      gram = Gemm<transB = 1>(x, x)
    })",
                    18, {8});
}

TEST_CASE("crossed Clip bounds give the upper one in old opsets too") {
  check_conversions(
      "g (float[N] x) => (float[N] y) <float a = {2}, float b = {1}> { y = Clip(x, a, b) }", 13,
      {9});
}

TEST_CASE("an average over uneven padding keeps its divisor") {
  check_conversions(R"(
    g (float[1,1,5,5] x) => (float[1,1,5,5] y) {
      y = AveragePool<kernel_shape = [3,1], pads = [0,0,2,0], count_include_pad = 1>(x)
    })",
                    13, {19, 22});
}

TEST_CASE("a composite operator that the target lacks is written out") {
  const Model model = check_conversions(R"(
    g (float[N,4] x) => (float[N,4] y) <float[4] w = {1,2,3,4}> {
      n = LayerNormalization(x, w)
      h = HardSwish(n)
      y = Gelu(h)
    })",
                                        20, {11});
  CHECK(op_counts(model).contains("Erf"));
}

TEST_CASE("a written-out operator has its settings stored") {
  const Model model = check_conversions(R"(
    g (float[N,4] x) => (float[N,4] y) <float[4] w = {1,2,3,4}> { y = RMSNormalization(x, w) })",
                                        23, {18});
  for (const Node& node : model.graph().nodes()) {
    if (node.is("ReduceMean")) CHECK(node.input(1).constant());
  }
  CHECK(op_counts(model).contains("ReduceMean"));
  CHECK_FALSE(op_counts(model).contains("Range"));
}

TEST_CASE("empty axes keep working") {
  const auto check_on = [](std::string_view nodes, int from, int to,
                           const std::vector<Ints>& shapes) {
    INFO(nodes << " to " << to);
    const Model original =
        parse("g (float[A,B,4] x) => (float[?,?,?] y) <float[4] w = {1,2,3,4}> {" +
                  std::string(nodes) + "}",
              from);
    Model model = original.clone();
    set_opset(model, {.version = to});
    for (const Ints& sizes : shapes) check_same_results_at(original, model, {{"x", sizes}});
  };
  const std::vector<Ints> empties{{0, 3, 4}, {2, 0, 4}, {2, 3, 4}};
  for (const int to : {13, 14}) check_on("y = Softmax<axis = 1>(x)", 11, to, empties);
  check_on("y = LayerNormalization(x, w)", 17, 13, empties);
  check_on("t = Transpose(x)  s = Shape(t)  y = Reshape<allowzero = 1>(x, s)", 14, 13, empties);
}

TEST_CASE("an open size is not cast to bool, which OpenVINO takes to be false") {
  const Model model = check_conversions(
      "g (float[A,B] x) => (float[B,A] y) { t = Transpose(x)  s = Shape(t)"
      "  y = Reshape<allowzero = 1>(x, s) }",
      14, {13, 8});
  CHECK(op_counts(model).contains("Expand"));
  for (const Node& node : model.graph().nodes()) {
    CHECK(node.int_attribute("to", 0) != static_cast<int>(DataType::boolean));
  }
}

TEST_CASE("what only a run reveals is converted exactly") {
  const auto check_on = [](std::string_view text, int from, int to, const Tensor& given) {
    INFO(text);
    const Model original = parse(text, from);
    Model model = original.clone();
    CHECK(set_opset(model, {.version = to}).warnings.empty());
    check(model);
    const Tensor x = Tensor::of<float>({1, 1, 2, 5}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    CHECK(run(model, {{"x", x}, {"given", given}}) == run(original, {{"x", x}, {"given", given}}));
  };
  const Tensor indices = Tensor::of(Ints{-1, 0, -5});
  check_on(
      "g (float[1,1,2,W] x, int64[3] given) => (float[1,1,2,3] y) { y = Gather<axis = 3>(x, given) "
      "}",
      13, 9, indices);
  check_on(R"(g (float[1,1,2,W] x, int64[3] given) => (float[1,1,2,?] a, float[1,1,2,?] b) {
                a, b = Split<axis = 3, num_outputs = 2>(x) })",
           18, 13, indices);
  check_on("g (float[1,1,2,5] x, float[4] given) => (float[?,?,?,?] y) { y = Resize(x, given) }",
           10, 13, Tensor::of(std::vector<float>{1, 1, 1.5, 0.7F}));
}

TEST_CASE("broadcasting from before opset 7 is lined up") {
  Model old = parse(
      "g (float[2,3,3] x, float[3] b) => (float[2,3,3] y) { y = Add<broadcast = 1, axis = 1>(x, b) "
      "}",
      6);
  set_opset(old, {.version = 13});
  check_same_results(parse(R"(
    g (float[2,3,3] x, float[3] b) => (float[2,3,3] y) <int64[2] s = {3,1}> {
      column = Reshape(b, s)
      y = Add(x, column)
    })"),
                     old);
}

TEST_CASE("subgraphs, functions and metadata survive a change of opset") {
  const Model original = parse(R"(
    <ir_version: 10, opset_import: ["" : 12, "local" : 1], metadata_props: ["key" : "value"]>
    g (float[N,4] x, bool c) => (float[N,1] y) {
      y = If(c) <then_branch = t () => (float[N,1] a) { a = ReduceMax<axes = [1]>(x) },
                 else_branch = e () => (float[N,1] b) { b = local.Total<over = [1]>(x) }>
    }
    <domain: "local", opset_import: ["" : 12]>
    Total <over> (v) => (s) { s = ReduceSum<axes: ints = @over>(v) })");
  Model model = original.clone();
  set_opset(model, {.version = 18});
  check_same_results(original, model);
  CHECK(model.functions().at(0)->body().opset() == 18);
  CHECK(model.metadata().find("key") == "value");
}

TEST_CASE("an operator that the target cannot express is named") {
  const auto refuses = [](std::string_view text, int from, int to, std::string_view words) {
    check_refused(parse(text, from), to_opset(to), ErrorCode::unsupported, words);
  };
  refuses("g (float[3,3] x) => (float[3,3] y) { r = Relu(x) y = Trilu(r) }", 14, 13, "Trilu");
  refuses("g (float[3] x) => (float[3] y, bool[3] m) { y, m = Dropout(x) }", 12, 11, "mask");
  refuses("g (float[3] x) => (float[3] y) { y = Gelu(x) }", 20, 8, "Gelu");
  refuses("g (int32[3] x) => (int32[3] y) { y = Relu(x) }", 14, 13, "int32");
  refuses("g (float[3] x) => (int64[1] y) { y = ArgMax<select_last_index = 1>(x) }", 12, 11,
          "select_last_index");
  refuses("g (float[3] x, float m) => (float[3] y) { y = Clip(x, m) }", 11, 10, "constant");
  refuses(R"(g (float[1,1,2,2] x) => (float[1,1,4,4] y) <float[4] s = {1,1,2,2}> {
               y = Resize<mode = "linear">(x, "", s) })",
          13, 10, "half_pixel");
  refuses(
      "g (int64[3] i) => (float[3,4] y) <int64 n = {4}, float[2] v = {0,1}> { y = OneHot(i, n, v) "
      "}",
      11, 10, "negative");
  refuses("g (float[3] x) => (float8e4m3fnuz[3] y) { y = Cast<to = 18>(x) }", 21, 24, "infinity");
  refuses(
      "g (float[3] x, int64[1] n) => (float[?] a, float[?] b) { e = Tile(x, n)  a, b = "
      "Split<num_outputs = 2>(e) }",
      18, 11, "divide evenly");
  check_refused(parse("g (float[3] x) => (float[3] y) { y = Relu(x) }"), to_opset(1000),
                ErrorCode::invalid_argument, "--version");
}

}  // namespace
}  // namespace onnx_surgeon::test
