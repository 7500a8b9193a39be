#include "sketch.h"

#include <algorithm>

namespace onnx_surgeon::test {
namespace {

const std::vector<Motif>& all_motifs() {
  static const std::vector<Motif> motifs = [] {
    std::vector<Motif> all;
    for (const auto& group : {layout_motifs(), layer_motifs(), dynamic_motifs(), typed_motifs(),
                              transformer_motifs(), movement_motifs()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return motifs;
}

}  // namespace

std::vector<std::uint64_t> random_motifs(Random& random) {
  std::vector<std::uint64_t> motifs(random.between(1, 6));
  for (std::uint64_t& seed : motifs) seed = random.next();
  return motifs;
}

Model random_model(std::uint64_t seed, const std::vector<std::uint64_t>& motifs) {
  Sketch sketch(seed);
  for (const std::uint64_t motif : motifs) sketch.add_motif(motif);
  return sketch.finish();
}

Sketch::Sketch(std::uint64_t seed)
    : Random(seed),
      model_(pick({11, 12, 13, 14, 15, 17, 17, 18, 19, 20, 21, 22, 23, 24})),
      facts_(model_),
      build_(Builder::at_end(model_.graph())) {
  const auto dim = [&](const char* symbol) { return percent(45) ? Dim(symbol) : between(1, 5); };
  Shape any;
  for (auto axes = between(0, 3); axes > 0; --axes) any.push_back(dim(pick({"N", "H", "W"})));
  const std::vector<Shape> shapes{
      {dim("N"), between(1, 4), dim("H"), dim("W")}, {dim("N"), between(1, 4)}, any};
  for (const std::int64_t i : permutation(3)) {
    inputs_.push_back(
        model_.graph().add_input("x" + std::to_string(i), {DataType::float32, shapes[i]}));
  }
  operands_ = inputs_;
}

bool Sketch::is_operand(Value value) const {
  if (facts_.dtype(value) != DataType::float32 || !facts_.shape(value)) return false;
  std::int64_t count = 1;
  for (const Dim& dim : shape(value)) count *= dim.size().value_or(4);
  return count > 0 && count <= 2000 && rank(value) <= 6;
}

Value Sketch::add_motif(std::uint64_t seed) {
  static_cast<Random&>(*this) = Random(seed);
  const std::vector<Value> outer = std::exchange(made_, {});
  const Value result = pick(all_motifs())(*this);
  // A second reader, or being an output, is what most rules must beware of.
  for (const Value& value : std::exchange(made_, outer)) {
    if (!is_operand(value)) continue;
    if (percent(8)) operands_.push_back(value);
    if (depth_ == 0 && percent(4)) exposed_.push_back(value);
  }
  if (is_operand(result)) operands_.push_back(result);
  if (depth_ == 0 && !is_operand(result)) {
    // An output needs a rank, which Flatten gives it.
    exposed_.push_back(op("Shape", {result}));
    exposed_.push_back(facts_.shape(result) ? result : op("Flatten", {result}, {{"axis", 0}}));
  }
  return result;
}

Model Sketch::finish() {
  Graph& graph = model_.graph();
  for (const Value& value : operands_) {
    if (value.producer() && value.use_count() == 0 && percent(95)) exposed_.push_back(value);
  }
  exposed_.push_back(operands_.back());
  for (const Value& value : exposed_) {
    if (value.is_output()) continue;
    // What inference thinks of the sizes must not decide whether the original runs.
    if (!value.is_input() && !value.initializer()) {
      value.set_type({facts_.dtype(value), Shape(facts_.type(value).rank().value_or(2))});
    }
    graph.add_output(value);
  }
  return std::move(model_);
}

Node Sketch::node(NodeSpec spec) {
  const Node made = build_.node(std::move(spec));
  made_.push_back(made.output());
  const bool selects = made.is("Range") || made.is("Compress") || made.is("If") ||
                       (made.is("Slice") && !made.input(0).producer_if("Shape"));
  const auto is_marked = [&](Value input) { return may_be_empty_.contains(input); };
  if (selects || std::ranges::any_of(made.inputs(), is_marked)) {
    for (const Value& output : made.outputs()) may_be_empty_.insert(output);
  }
  return made;
}

Value Sketch::op(std::string op_type, std::vector<Value> inputs, Attributes attributes) {
  return node({std::move(op_type), std::move(inputs), std::move(attributes)}).output();
}

Value Sketch::commuted(std::string op_type, Value a, Value b) {
  return op(std::move(op_type), percent(50) ? std::vector{a, b} : std::vector{b, a});
}

void Sketch::fill_subgraph(Graph& graph, const std::function<std::vector<Value>()>& fill) {
  const auto outside = std::tuple(build_, operands_, weights_, made_, depth_);
  build_ = Builder::at_end(graph);
  ++depth_;
  for (const Value& value : fill()) {
    const bool is_own = &value.graph() == &graph && value.producer() && !value.is_output();
    graph.add_output(is_own ? value : op("Identity", {value}));
  }
  std::tie(build_, operands_, weights_, made_, depth_) = outside;
  facts_ = Inference(model_);
}

Value Sketch::choose(const std::function<bool(Value)>& fits) {
  std::vector<Value> fitting;
  for (const Value& value : operands_) {
    if (fits(value)) fitting.push_back(value);
  }
  return percent(70) ? fitting.back() : pick(fitting);
}

Value Sketch::operand(const Filter& fits) {
  return choose([&](Value value) { return fits(shape(value)); });
}

Value Sketch::filled_operand(const Filter& fits) {
  return choose([&](Value value) { return !may_be_empty_.contains(value) && fits(shape(value)); });
}

Value Sketch::operand(std::size_t least_rank) {
  return operand([&](const Shape& shape) { return shape.size() >= least_rank; });
}

Value Sketch::constant(const Tensor& tensor) {
  for (const Value& earlier : weights_) {
    if (earlier.initializer() == tensor && percent(50)) return earlier;
  }
  if (percent(15)) return op("Constant", {}, {{"value", tensor}});
  const Value value = build_.constant(tensor);
  weights_.push_back(value);
  return percent(6) ? op("Identity", {value}) : value;
}

Value Sketch::about(double value) {
  if (percent(4)) return scalar(value * 1.25);
  const Ints dims(percent(6) ? between(1, 5) : 0, 1);
  return constant(Tensor::of_doubles(DataType::float32, dims, {value}));
}

Tensor Sketch::uniform(const Ints& dims, double low, double high, DataType dtype) {
  std::vector<double> values(std::reduce(dims.begin(), dims.end(), 1L, std::multiplies()));
  for (double& value : values) value = real(low, high);
  return Tensor::of_doubles(dtype, dims, values);
}

Value Sketch::positive_weight(const Ints& dims) { return constant(uniform(dims, 0.4, 1.6)); }

Value Sketch::weight(const Ints& dims) {
  for (const Value& earlier : weights_) {
    const Tensor tensor = *earlier.initializer();
    // A large shift would drown a normalisation's variance in ONNX Runtime's own rounding.
    const bool fits = tensor.dtype() == DataType::float32 && tensor.dims() == dims;
    if (fits && percent(30) && tensor.largest_magnitude() < 1000) return earlier;
  }
  if (percent(25)) return positive_weight(dims);
  if (percent(15)) {
    const double fill = pick({0, 1});
    if (percent(70)) return constant(uniform(dims, fill, fill));
    return op("ConstantOfShape", {ints(dims)}, {{"value", uniform({1}, fill, fill)}});
  }
  if (percent(8)) {
    Graph& graph = model_.graph();
    const Tensor tensor = uniform(dims, -1, 1);
    const Value input = graph.add_input(graph.unique_name("default"), tensor.type());
    input.set_initializer(tensor);
    return input;
  }
  if (percent(10)) return op("Transpose", {constant(uniform({dims.rbegin(), dims.rend()}, -1, 1))});
  return constant(uniform(dims, -1, 1));
}

Value Sketch::weight_beside(Value x) {
  const Shape sizes = shape(x);
  if (sizes.empty() || percent(25)) return weight(Ints(percent(20) ? between(1, 5) : 0, 1));
  Ints dims(sizes.size(), 1);
  const auto last = std::ssize(sizes) - 1;
  do {
    const auto axis = pick({std::min(1L, last), std::min(1L, last), last, between(0, last)});
    dims[axis] = sizes[axis] == 1 && percent(20) ? 2 : sizes[axis].size().value_or(1);
  } while (percent(12));
  while (!dims.empty() && dims.front() == 1 && percent(60)) dims.erase(dims.begin());
  return weight(dims);
}

}  // namespace onnx_surgeon::test
