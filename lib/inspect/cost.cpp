#include "onnx_surgeon/cost.h"

#include <algorithm>
#include <unordered_map>

#include "inspect/multiply_adds.h"
#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon {
namespace costs {
namespace {

using NamedTypes = std::vector<std::pair<std::string, Type>>;

bool has_open_size(const Type& type) { return type.is_tensor() && !type.sizes(); }

/// The size of each named dimension: as given, or else as a given shape has it, or else 1 if it
/// is a first axis.
Substitutions sizes_by_name(const Graph& graph, const CostOptions& options) {
  std::vector<std::string> names;
  for (const Value& input : graph.required_inputs()) {
    for (const Dim& dim : input.shape().value_or(Shape())) names.push_back(dim.symbol());
  }
  std::erase(names, "");
  Substitutions sizes;
  for (const auto& [name, size] : options.dims) {
    if (std::ranges::count(names, name) == 0) {
      throw unknown_name("no input has a dimension", name, names);
    }
    if (size < 0) throw Error(ErrorCode::invalid_argument, quote(name) + " cannot be negative");
    sizes.emplace(name, size);
  }
  for (const auto& [name, given] : options.shapes) {
    const Value input = graph.input(name);
    const Type type(input.dtype(), Shape(given.begin(), given.end()));
    if (!type.sizes() || !are_compatible(input.type(), type)) {
      throw Error(ErrorCode::shape_mismatch,
                  to_string(given) + " does not fit " + to_string(input.type()))
          .at(input);
    }
    for (std::size_t i = 0; i < input.type().rank().value_or(0); ++i) {
      sizes.emplace((*input.shape())[i].symbol(), given[i]);
    }
  }
  for (const Value& input : graph.required_inputs()) {
    if (input.type().rank() > 0) sizes.emplace(input.shape()->front().symbol(), 1);
  }
  sizes.erase("");
  return sizes;
}

NamedTypes size_open_inputs(const Graph& graph, const CostOptions& options) {
  const Substitutions sizes = sizes_by_name(graph, options);
  const std::map<std::string, Ints> shapes(options.shapes.begin(), options.shapes.end());
  NamedTypes types;
  for (const Value& input : graph.required_inputs()) {
    if (!has_open_size(input.type())) continue;
    std::optional<Shape> shape = substituted(input.type(), sizes).shape();
    if (const auto given = shapes.find(input.name()); given != shapes.end()) {
      shape = Shape(given->second.begin(), given->second.end());
    }
    if (shape && !shape->front().size()) shape->front() = 1;
    types.emplace_back(input.name(), input.type().with_shape(shape));
  }
  return types;
}

/// What one run of a graph costs.
struct Tally {
  std::map<std::string, std::uint64_t> multiply_adds{};
  /// By operator and reason.
  std::map<std::pair<std::string, std::string_view>, std::size_t> uncounted{};
  std::uint64_t peak = 0;
  Node peak_node{};
  std::size_t unsized = 0;

  std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const auto& entry : multiply_adds) sum = plus(sum, entry.second);
    return sum;
  }
};

class Meter {
 public:
  explicit Meter(const Model& model) : facts_(model) {}

  Tally measure(const Graph& graph) {
    Tally tally;
    std::uint64_t live = 0;
    for (const Value& input : graph.required_inputs()) live = plus(live, allocate(input, tally));
    tally.peak = live;
    const std::vector<Node> nodes = graph.sorted_nodes();
    for (const Node& node : nodes) {
      for (const Value& value : values_read_by(node)) {
        if (&value.graph() == &graph) entry(value).last_reader = node;
      }
    }
    for (const Node& node : nodes) {
      std::vector<Value> touched = values_read_by(node);
      // A runtime computes the rest once, as it loads the model.
      const auto is_activation = [&](const Value& value) { return entry(value).is_activation; };
      if (std::ranges::none_of(touched, is_activation) && !has_trait(node, Trait::random)) {
        continue;
      }
      std::uint64_t results = 0;
      for (const Value& output : node.outputs()) {
        if (!output) continue;
        results = plus(results, allocate(output, tally));
        touched.push_back(output);
      }
      count(node, tally);
      const std::uint64_t busiest = plus(live, std::max(results, measure_subgraphs(node, tally)));
      if (busiest > tally.peak) {
        tally.peak = busiest;
        tally.peak_node = node;
      }
      live = plus(live, results);
      for (const Value& value : touched) {
        Entry& each = entry(value);
        if (&value.graph() != &graph || value.is_output()) continue;
        if (each.last_reader && each.last_reader != node) continue;
        live -= std::min(live, std::exchange(each.bytes, 0));
      }
    }
    return tally;
  }

 private:
  struct Entry {
    std::uint64_t bytes = 0;
    Node last_reader{};
    bool is_activation = false;
  };

  Entry& entry(const Value& value) {
    if (value.id() >= entries_.size()) entries_.resize(2 * value.id() + 1);
    return entries_[value.id()];
  }

  std::uint64_t allocate(const Value& value, Tally& tally) {
    const Type& type = facts_.type(value);
    const auto elements =
        type.is_tensor() && type.shape() ? product_of(*type.shape()) : std::nullopt;
    const std::uint64_t bits = bit_width(type.dtype());
    if (!elements || bits == 0) ++tally.unsized;
    entry(value).is_activation = true;
    const std::uint64_t count = elements.value_or(0);
    return entry(value).bytes = plus(times(count / 8, bits), (count % 8 * bits + 7) / 8);
  }

  void count(const Node& node, Tally& tally) const {
    const auto [number, obstacle] = multiply_adds_of(node, facts_);
    if (!obstacle.empty()) ++tally.uncounted[{node.qualified_type(), obstacle}];
    if (number == 0) return;
    std::uint64_t& total = tally.multiply_adds[node.qualified_type()];
    total = plus(total, number);
  }

  std::optional<std::int64_t> scalar_in(const Value& value) const {
    const auto tensor = value ? facts_.constant(value) : std::nullopt;
    if (!tensor || tensor->size() != 1) return std::nullopt;
    return tensor->to_ints().front();
  }

  std::optional<std::int64_t> iterations_of(const Node& node, const Graph& body) const {
    if (node.is("If")) return 1;
    if (node.is("Scan") && node.opset() >= 9) {
      const auto& shape = facts_.shape(node.input(node.input_count() - 1));
      const Ints axes = node.ints_attribute("scan_input_axes").value_or(Ints());
      const auto axis =
          shape ? normalize_axis(axes.empty() ? 0 : axes.back(), shape->size()) : std::nullopt;
      return axis ? (*shape)[*axis].size() : std::nullopt;
    }
    if (!node.is("Loop") || body.inputs().size() < 2 || body.outputs().empty()) return std::nullopt;
    const Value goes_on = look_through(body.outputs().front(), {"Identity"});
    const bool never_breaks =
        !node.input(1) ||
        (scalar_in(node.input(1)) == 1 && (goes_on == body.inputs()[1] || scalar_in(goes_on) == 1));
    return never_breaks ? scalar_in(node.input(0)) : std::nullopt;
  }

  /// Adds the work of a node's body, or of its dearer branch, and returns the memory that it needs.
  std::uint64_t measure_subgraphs(const Node& node, Tally& tally) {
    const std::vector<Graph*> bodies = node.subgraphs();
    if (bodies.empty()) return 0;
    const Graph* taken = facts_.taken_branch(node);
    std::uint64_t peak = 0;
    Tally dearest;
    for (const Graph* body : bodies) {
      if (taken && body != taken) continue;
      Tally inner = measure(*body);
      peak = std::max(peak, inner.peak);
      tally.unsized += inner.unsized;
      for (const auto& [kind, nodes] : inner.uncounted) tally.uncounted[kind] += nodes;
      if (inner.total() > dearest.total()) dearest = std::move(inner);
    }
    if (dearest.multiply_adds.empty()) return peak;
    const auto iterations = iterations_of(node, *bodies.front());
    if (!iterations) ++tally.uncounted[{node.qualified_type(), "unknown number of iterations"}];
    if (iterations <= 0) return peak;
    for (const auto& [op_type, number] : dearest.multiply_adds) {
      std::uint64_t& total = tally.multiply_adds[op_type];
      total = plus(total, times(number, static_cast<std::uint64_t>(*iterations)));
    }
    return peak;
  }

  Inference facts_;
  /// By `Value::id`.
  std::vector<Entry> entries_;
};

void measure_model(const Model& model, Cost& cost) {
  const Tally tally = Meter(model).measure(model.graph());
  cost.multiply_adds = tally.total();
  cost.multiply_adds_by_operator = tally.multiply_adds;
  for (const auto& [kind, nodes] : tally.uncounted) {
    cost.uncounted.push_back({kind.first, std::string(kind.second), nodes});
  }
  cost.peak_activation_bytes = tally.peak;
  if (tally.peak_node) cost.peak_node = describe(tally.peak_node);
  cost.unsized_values = tally.unsized;
}

}  // namespace
}  // namespace costs

Cost estimate_cost(const Model& model, const CostOptions& options) {
  Cost cost{.inputs = costs::size_open_inputs(model.graph(), options)};
  try {
    if (cost.inputs.empty() && model.functions().empty()) {
      costs::measure_model(model, cost);
      return cost;
    }
    Model copy = model.clone();
    for (const auto& [name, type] : cost.inputs) copy.graph().input(name).set_type(type);
    inline_functions(copy);
    costs::measure_model(copy, cost);
  } catch (const Error& error) {
    cost.failure = error.message();
  }
  return cost;
}

}  // namespace onnx_surgeon
