#include "onnx_surgeon/inference.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "helpers.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

/// Nodes that end in `y`, and the type that inference should find for it.
struct Inferred {
  std::string nodes;
  std::string type;
  int opset = 17;
};

using Sizes = std::map<std::string, std::int64_t>;

/// Every case may read these. A weight such as `i1_0` is the list {1, 0}; `m` marks a minus.
Model model_of(const Inferred& each) {
  return parse(R"(g (float[n,6] x, float[n,4,h,w] image, float[h] v, bool c) => ()
    <int64 zero = {0}, int64 one = {1}, int64 three = {3}, float half = {0.5}, bool yes = {1},
     int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] i2 = {2}, int64[1] i3 = {3},
     int64[1] im1 = {-1}, int64[1] im9 = {-9}, int64[1] end = {9223372036854775807},
     int64[2] i2_4 = {2, 4}, int64[2] i0_m1 = {0, -1}, int64[4] pads = {1, 0, 2, -1},
     float[4] four = {1, 2, 3, 4}, float[4] scales = {1, 1, 2, 0.7}>
    {)" + each.nodes +
                   "}",
               each.opset);
}

/// What a symbol such as "2*h*w-1" comes to, if it is a polynomial over `sizes`.
std::optional<std::int64_t> worked_out(std::string symbol, const Sizes& sizes) {
  std::erase(symbol, ' ');
  std::int64_t sum = 0;
  std::int64_t product = symbol.starts_with('-') ? -1 : 1;
  for (std::size_t at = product < 0 ? 1 : 0; at < symbol.size();) {
    const std::size_t end = std::min(symbol.find_first_of("+-*", at), symbol.size());
    const std::string word = symbol.substr(at, end - at);
    const bool is_number =
        !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
    if (!is_number && !sizes.contains(word)) return std::nullopt;
    product *= is_number ? std::stoll(word) : sizes.at(word);
    if (symbol[end] != '*') sum += std::exchange(product, symbol[end] == '-' ? -1 : 1);
    at = end + 1;
  }
  return sum;
}

/// A symbol that cannot be worked out must at least stand for one number throughout.
Ints predicted(const Shape& dims, const Ints& actual, Sizes& sizes) {
  Ints numbers;
  for (const Dim& dim : dims) {
    auto number = dim.number() ? dim.number() : worked_out(dim.symbol(), sizes);
    if (!number) number = sizes.emplace(dim.symbol(), actual.at(numbers.size())).first->second;
    numbers.push_back(*number);
  }
  return numbers;
}

NamedTensors inputs_at(const Graph& graph, Sizes& sizes) {
  NamedTensors inputs;
  for (const Value& input : graph.inputs()) {
    const Ints dims = predicted(input.shape().value(), {}, sizes);
    std::size_t count = 1;
    for (const std::int64_t dim : dims) count *= static_cast<std::size_t>(dim);
    const auto first = static_cast<float>(sizes.at("n") % 2);
    inputs.emplace_back(input.name(), ramp(count, first).reshaped(dims).cast(input.dtype()));
  }
  return inputs;
}

void check_facts(const Model& model, const NamedTensors& results, Sizes sizes) {
  const Inference facts(model);
  for (const auto& [name, actual] : results) {
    const Value value = model.graph().value(name);
    INFO(name << " is inferred as " << to_string(facts.type(value)));
    CHECK(facts.fault(value.producer().value()).value_or("").empty());
    if (const auto& shape = facts.shape(value)) {
      CHECK(predicted(*shape, actual.dims(), sizes) == actual.dims());
    }
    if (const auto elements = facts.elements(value)) {
      CHECK(predicted(*elements, actual.to_ints(), sizes) == actual.to_ints());
    }
    if (const auto constant = facts.constant(value)) CHECK(*constant == actual);
  }
}

/// Compares all that is inferred of every value with ONNX Runtime's results, at two sizes: first
/// with symbolic inputs, then with those sizes declared.
void check_against_runtime(const Model& model) {
  Graph& graph = model.graph();
  graph.set_outputs({});
  const Inference facts(model);
  for (const Node& node : graph.nodes()) {
    for (const Value& output : node.outputs()) {
      if (!facts.type(output).is_tensor()) continue;
      // The runtime refuses an output of another element type.
      output.set_type(facts.dtype(output));
      graph.add_output(output);
    }
  }
  for (Sizes sizes : {Sizes{{"n", 2}, {"h", 7}, {"w", 10}}, Sizes{{"n", 5}, {"h", 12}, {"w", 9}}}) {
    const NamedTensors inputs = inputs_at(graph, sizes);
    const NamedTensors results = run(model, inputs);
    check_facts(model, results, sizes);
    const Model fixed = model.clone();
    for (const auto& [name, tensor] : inputs) fixed.graph().input(name).set_type(tensor.type());
    check_facts(fixed, results, {});
  }
}

void check_inferred(const std::vector<Inferred>& cases) {
  for (const Inferred& each : cases) {
    INFO(each.nodes << " in opset " << each.opset);
    const Model model = model_of(each);
    const Inference facts(model, {.trust_dim_names = true});
    CHECK(to_string(facts.type(model.graph().value("y"))) == each.type);
    CHECK_NOTHROW(check_against_runtime(model));
  }
}

/// One node for each operator, with OP in `node` replaced by it.
std::vector<Inferred> for_each_of(const std::string& operators, const std::string& node,
                                  const std::string& type, int opset = 17) {
  std::string nodes;
  std::istringstream words(operators);
  for (std::string op; words >> op;) {
    const std::string call = std::string(node).replace(node.find("OP"), 2, op);
    nodes += nodes.empty() ? "y" : " y" + op;
    nodes += " = " + call;
  }
  return {{nodes, type, opset}};
}

TEST_CASE("inference: elementwise operators") {
  check_inferred(for_each_of(
      "Abs Ceil Clip Cos Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity LeakyRelu Log "
      "LogSoftmax Neg Reciprocal Relu Round Sigmoid Sign Sin Softmax Softplus Sqrt Tanh Trilu",
      "OP(x)", "float32[n,6]", 20));
  check_inferred(
      for_each_of("Add Div Max Mean Min Mul Pow PRelu Sub Sum", "OP(x, half)", "float32[n,6]"));
  check_inferred(
      for_each_of("Equal Greater GreaterOrEqual Less LessOrEqual", "OP(half, x)", "bool[n,6]"));
  check_inferred(for_each_of("And Or Xor", "OP(c, yes)", "bool[]"));
  check_inferred(for_each_of("IsInf IsNaN", "OP(x)", "bool[n,6]"));
  check_inferred({
      {"u = Unsqueeze(x, i1)  t = Unsqueeze(v, i1)  y = Add(u, t)", "float32[n,h,6]"},
      {"y = Where(c, half, v)", "float32[h]"},
      {"d, y = Dropout(x)", "bool[n,6]"},
      {"y = CastLike(x, one)", "int64[n,6]"},
      {"y = BatchNormalization(image, four, four, four, four)", "float32[n,4,h,w]"},
      {"a, y = LayerNormalization(v, v)", "float32[1]"},
      {"y = ArgMax<axis = 1>(x)", "int64[n,1]"},
  });
}

TEST_CASE("inference: shapes as values") {
  const std::string sizes =
      "s = Shape(image)  N = Gather(s, i0)  H = Gather(s, i2)  W = Gather(s, im1) ";
  const auto filled = [&](const std::string& nodes) {
    return sizes + nodes + " y = ConstantOfShape(t)";
  };
  check_inferred({
      {filled("t = Shape<start = -3, end = 3>(image)"), "float32[4,h]"},
      {filled("t = Slice(s, im1, im9, i0, im1)"), "float32[w,h,4,n]"},
      {filled("a, t = Split(s)"), "float32[h,w]"},
      {filled("t = ReduceProd(s)"), "float32[4*n*h*w]"},
      {filled("a = Size(x)  t = Unsqueeze(a, i0)"), "float32[6*n]"},
      {filled("a = Mul(H, i2)  b = Add(a, i3)  t = Sub(b, H)"), "float32[h+3]"},
      {filled("a = Mul(H, i2_4)  t = Div(a, i2)"), "float32[h,2*h]"},
      {filled("a = Sub(N, H)  b = Div(a, i2)  t = Neg(b)"), "float32[?]"},
      {filled("a = Cast<to = 6>(s)  t = Cast<to = 7>(a)"), "float32[n,4,h,w]"},
      {filled("a = Equal(s, im1)  t = Where(a, i1, s)"), "float32[n,4,h,w]"},
      {filled("a = Max(H, i0)  b = Min(H, W)  t = Concat<axis = 0>(a, b)"), "float32[h,?]"},
      {filled("a = Greater(s, i0)  b = Less(s, i0)  d = GreaterOrEqual(H, W)  "
              "e = LessOrEqual(im1, s)  t = Mod(s, i3)"),
       "float32[?,?,?,?]"},
      {sizes + "t = Concat<axis = 0>(N, im1, W)  y = Reshape<allowzero = 1>(image, t)",
       "float32[n,4*h,w]"},
      // A width of 0 would copy the height.
      {sizes + "t = Concat<axis = 0>(N, im1, W)  y = Reshape(image, t)", "float32[n,?,?]"},
      {sizes + "t = Concat<axis = 0>(H, i1, i1)  y = Expand(x, t)", "float32[h,n,6]"},
      {sizes + "first = Slice(four, i0, i1)  t = Slice(first, i0, H)  a = Squeeze(H, i0)  "
               "b = Range(zero, a, one)  "
               "e = Cast<to = 1>(b)  y = Add(t, e)",
       "float32[h]"},
      {sizes + "t = Concat<axis = 0>(i2, H)  y = Tile(x, t)", "float32[2*n,6*h]"},
      {sizes + "t = Squeeze(H, i0)  y = Range(zero, t, one)  a = Range(one, t, three)", "int64[h]"},
      {sizes + "t = Concat<axis = 0>(N, i2_4, H)  y = Resize(image, , , t)", "float32[n,2,4,h]"},
      {sizes + "t = Concat<axis = 0>(v, v)  y = Slice(t, H, end)", "float32[h]"},
  });
}

TEST_CASE("inference: layout and indexing") {
  check_inferred(
      for_each_of("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
                  "ReduceMin ReduceProd ReduceSum ReduceSumSquare",
                  "OP<keepdims = 0>(image, im1)", "float32[n,4,h]", 18));
  check_inferred({
      {"y = ReduceMean<axes = [0, 2]>(image)", "float32[1,4,1,w]"},
      {"y = ReduceSum<noop_with_empty_axes = 1>(x)  a = ReduceSum(x)", "float32[n,6]"},
      {"y = Reshape(image, i0_m1)", "float32[n,4*h*w]"},
      {"y = Flatten<axis = -1>(image)  a = Flatten<axis = 4>(image)", "float32[4*n*h,w]"},
      {"u = Unsqueeze(x, i0_m1)  y = Squeeze(u, im1)  a = Squeeze(u)", "float32[1,n,6]"},
      {"y = Unsqueeze<axes = [1]>(x)", "float32[n,1,6]", 11},
      {"y = Transpose<perm = [0, 2, 3, 1]>(image)  a = Transpose(image)", "float32[n,h,w,4]"},
      {"y = Pad(x, pads)", "float32[n+3,5]"},
      {"y = Pad(image, pads, , i0_m1)", "float32[n+3,4,h,w-1]", 18},
      {"y = Gather<axis = -1>(x, i2_4)  a = Gather(x, zero)", "float32[n,2]"},
      {"y = Concat<axis = -2>(x, x, x)", "float32[3*n,6]"},
      {"y = NonZero(x)  a = NonZero(v)", "int64[2,?]"},
      {"y = Slice(x, i0, end)", "float32[n,6]"},
      {"y = Slice(x, i1, end, i1, i2)", "float32[n,3]"},
      {"y = Slice(x, im1, im9, im1, im1)", "float32[n,6]"},
      {"y = Slice(x, i3, i1, i1)", "float32[n,0]"},
      {"y = Slice(x, i0, i3)  a = Slice(x, im9, im1)  b = Slice(v, im1, im9, i0, im1)",
       "float32[?,6]"},
      {"y = Slice<starts = [1], ends = [-1], axes = [1]>(x)", "float32[n,4]", 9},
      {"a, y = Split<axis = 1>(x, i2_4)", "float32[n,4]"},
      {"q = SplitToSequence<keepdims = 0>(x, one)  y = SequenceAt(q, zero)", "float32[...]"},
      {"a, b, y = Split<axis = -1>(x)", "float32[n,2]"},
      {"t = Concat<axis = 0>(v, v)  a, y = Split(t)", "float32[h]"},
      {"t = Pad(x, pads)  a, y = Split<axis = 1, num_outputs = 2>(t)  "
       "b, d, e = Split<num_outputs = 3>(v)",
       "float32[n+3,2]", 18},
  });
}

TEST_CASE("inference: products, windows and resizing") {
  const std::string kernel = "k = Constant<value_ints = [6, 2, 3, 3]>()  f = ConstantOfShape(k) ";
  check_inferred(for_each_of("GlobalAveragePool GlobalMaxPool", "OP(image)", "float32[n,4,1,1]"));
  for (const char* window : {"strides = [2, 3]", "strides = [2, 3], ceil_mode = 1",
                             "strides = [3, 4], pads = [1, 0, 2, 2], ceil_mode = 1",
                             "strides = [2, 2], dilations = [2, 3], ceil_mode = 1",
                             R"(strides = [2, 3], auto_pad = "VALID")"}) {
    check_inferred(for_each_of("MaxPool AveragePool LpPool",
                               std::string("OP<kernel_shape = [3, 3], ") + window + ">(image)",
                               "float32[n,4,?,?]", 19));
  }
  check_inferred({
      {"t = Transpose(x)  y = MatMul(x, t)", "float32[n,n]"},
      {"y = MatMul(v, image)  a = MatMul(v, v)", "float32[n,4,w]"},
      {"y = Gemm<transA = 1>(x, x)  a = Gemm<transB = 1>(x, x)", "float32[6,6]"},
      {kernel + "y = Conv<group = 2, pads = [1, 1, 1, 1], dilations = [1, 2]>(image, f)",
       "float32[n,6,h,w-2]"},
      {kernel + R"(y = Conv<group = 2, strides = [1, 2], auto_pad = "SAME_LOWER">(image, f))",
       "float32[n,6,h,?]"},
      {kernel + "a = Cast<to = 2>(image)  b = Cast<to = 2>(f)  y = ConvInteger<group = 2>(a, b)",
       "int32[n,6,h-2,w-2]"},
      {"a, y = MaxPool<kernel_shape = [2, 1]>(image)", "int64[n,4,h-1,w]"},
      {"y = RMSNormalization(x, x)", "float32[n,6]", 23},
      {"a = Transpose<perm = [0, 2, 3, 1]>(image)  b = Gather<axis = 1>(a, zero)  "
       "cos, sin = Split<axis = 2, num_outputs = 2>(b)  y = RotaryEmbedding(a, cos, sin)",
       "float32[n,h,w,4]", 23},
      {"y = Resize(image, , scales)", "float32[n,4,2*h,?]"},
      {"y = Resize(image, scales)", "float32[n,4,2*h,?]", 10},
      {"y = Resize<axes = [3, 2]>(image, , , i2_4)", "float32[n,4,4,2]", 18},
      {R"(y = Resize<axes = [2, 3], keep_aspect_ratio_policy = "not_larger">(image, , , i2_4))",
       "float32[?,?,?,?]", 18},
      {"y = Upsample(image, four)", "float32[n,8,3*h,4*w]", 9},
  });
}

TEST_CASE("inference: control flow") {
  const auto branch = [](const std::string& condition, const std::string& otherwise) {
    return "y = If(" + condition + ") <then_branch = t () => (p) { p = Relu(x) }, " +
           "else_branch = e () => (q) { q = " + otherwise + " }>";
  };
  const auto loop = [](const std::string& outputs, const std::string& step) {
    return outputs +
           R"( = Loop(three, yes, x, x) <body = b (int64 i, bool go, s, lag) => (more, next, old, row) {
      more = Identity(go)  old = Identity(s)  row = ReduceSum<keepdims = 0>(s, i0)  next = )" +
           step + "}>";
  };
  check_inferred({
      {branch("c", "Neg(x)"), "float32[n,6]"},
      {branch("c", "Concat<axis = 0>(x, x)"), "float32[?,6]"},
      {branch("c", "Neg(v)"), "float32[...]"},
      {branch("yes", "Concat<axis = 0>(x, x)"), "float32[n,6]"},
      {loop("y, a, rows", "Add(s, x)"), "float32[n,6]"},
      {loop("y, a, rows", "Concat<axis = 0>(s, x)"), "float32[?,6]"},
      {loop("a, y, rows", "Concat<axis = 0>(s, x)"), "float32[?,6]"},
      {loop("a, d, y", "Concat<axis = 0>(s, x)"), "float32[?,6]"},
      {R"(first = ReduceSum<keepdims = 0>(x, i0)
          total, y = Scan(first, x) <num_scan_inputs = 1, scan_output_axes = [1],
            body = b (s, row) => (next, out) { next = Add(s, row)  out = Neg(next) }>)",
       "float32[6,n]"},
      {"a = SequenceConstruct(x, x)  y = SequenceAt(a, zero)", "float32[n,6]"},
  });
}

TEST_CASE("inference: each call of a function has its own attributes and shapes") {
  const Model model = parse(R"(<ir_version: 9, opset_import: ["" : 17, "local" : 1]>
    g (float[n,6] x) => () {
      a = local.twice<along = 0>(x)  b = local.twice(a)  p = local.found(x)  q = local.found(b)
    }
    <domain: "local", opset_import: ["" : 17]>
    twice <along : int = 1> (in) => (out) { out = Concat<axis : int = @along>(in, in) }
    <domain: "local", opset_import: ["" : 17]>
    found (in) => (out) { out = NonZero(in) })");
  CHECK(to_string(Inference(model).type(model.graph().value("b"))) == "float32[2*n,12]");
  check_against_runtime(model);
}

TEST_CASE("inference believes no declared shape but the inputs'") {
  const Model model = parse(R"(g (float[-1,-1] x, int64[2] target = {3, 2}) => (float[1,1] y)
    <float[5,5] a, int64[2,7] found> { a = Relu(x)  found = NonZero(a)  y = Reshape(a, target) })");
  const Inference facts(model);
  const Graph& graph = model.graph();
  const Shape a = facts.shape(graph.value("a")).value();
  CHECK(a == facts.shape(graph.input("x")));
  CHECK(a[0] != a[1]);
  CHECK(facts.may_vanish(a[0]));
  CHECK(facts.may_vanish(facts.shape(graph.value("found")).value()[1]));
  CHECK(to_string(facts.type(graph.value("found"))) == "int64[2,?]");
  CHECK(to_string(facts.type(graph.output("y"))) == "float32[?,?]");
}

TEST_CASE("axes of one name are sizes of their own, and are declared under that name") {
  const Model model = parse("g (float[N] a, float[N] b) => (float[?] y) { y = Neg(b) }");
  const Value a = model.graph().input("a");
  const Value y = model.graph().output("y");
  const Inference facts(model);
  CHECK(facts.shape(y) != facts.shape(a));
  CHECK(to_string(facts.declarable_type(y)) == "float32[N]");
  const Inference trusting(model, {.trust_dim_names = true});
  CHECK(trusting.shape(y) == trusting.shape(a));
}

TEST_CASE("inference says why a node cannot run") {
  const auto check_fault = [](const char* node, int opset) {
    INFO(node);
    const Model model = model_of({node, "", opset});
    const Inference facts(model);
    CHECK(facts.fault(producer_of(model, "y")));
    CHECK_FALSE(facts.shape(model.graph().value("y")));
  };
  for (const char* node :
       {"y = Add(x, four)", "y = MatMul(x, four)", "y = Reshape(four, i3)", "y = Squeeze(x, i1)",
        "y = Concat<axis = 0>(x, v)", "y = Gather<axis = 2>(x, zero)", "y = Tile(x, i1)",
        "y = Transpose<perm = [0, 0]>(x)", "y = Slice(x, i0, i1, i0, i0)", "y = Pad(x, i2_4)",
        "a, y = Split(four, i2_4)", "y = Conv(image, x)"}) {
    check_fault(node, 17);
    check_fault(node, 18);
  }
  check_fault("a, y = Split<num_outputs = 4>(four)", 18);
}

}  // namespace
}  // namespace onnx_surgeon::test
