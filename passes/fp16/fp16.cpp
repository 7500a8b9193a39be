#include "onnx_surgeon/passes/fp16.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"
#include "plan.h"

namespace onnx_surgeon {
namespace mixed_precision {
namespace {

/// A weight up to this size that is read in both types is stored in both, which needs no Cast.
constexpr std::size_t max_duplicated_elements = 1024;

/// Throws for a name that fits nothing. An operator that this model merely lacks gets a warning,
/// so that one list serves many models.
void check_names(const Model& model, const Fp16Options& options, Report& report) {
  if (options.keep_ops.empty() && options.keep_nodes.empty()) return;
  std::vector<Node> nodes;
  for (const Graph* graph : model.graphs())
    std::ranges::copy(graph->nodes(), std::back_inserter(nodes));
  const auto keeps_any = [&](const Fp16Options& one) {
    return std::ranges::any_of(nodes, [&](const Node& node) { return is_kept(node, one); });
  };
  std::vector<std::string> names;
  for (const std::string& op_type : options.keep_ops) {
    if (keeps_any({.keep_ops = {op_type}})) continue;
    if (operator_revision(op_type, model.opset())) {
      report.warnings.push_back(spell_option(OptionName("keep-op", "keep_ops")) +
                                ": the model has no " + quote(op_type));
      continue;
    }
    for (const Node& node : nodes) names.push_back(node.op_type());
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    throw unknown_name(spell_option(OptionName("keep-op", "keep_ops")) + ": no operator is named",
                       op_type, names);
  }
  for (const std::string& pattern : options.keep_nodes) {
    if (keeps_any({.keep_nodes = {pattern}})) continue;
    for (const Node& node : nodes) {
      names.push_back(node.name().empty() && node.output() ? node.output().name() : node.name());
    }
    throw unknown_name(spell_option(OptionName("keep-node", "keep_nodes")) + ": no node is named",
                       pattern, names);
  }
}

void inline_unless_kept(Model& model, const Fp16Options& options, Report& report) {
  if (model.functions().empty()) return;
  InlineOptions inlining;
  for (const Graph* graph : model.graphs()) {
    for (const Node& call : graph->nodes()) {
      if (model.find_function(call) && is_kept(call, options))
        inlining.keep.push_back(call.op_type());
    }
  }
  std::ranges::sort(inlining.keep);
  inlining.keep.erase(std::ranges::unique(inlining.keep).begin(), inlining.keep.end());
  const Report inlined = inline_functions(model, inlining);
  report.changes += inlined.changes;
  if (inlined.changes > 0) report.notes.push_back(inlined.notes.front());
}

/// Carries a plan out: first each value gets its type, then each reader the type that it wants.
class Converter {
 public:
  Converter(const Plan& plan, bool keep_io) : plan_(plan), keep_io_(keep_io) {}

  void convert(Graph& root) {
    const std::vector<Node> nodes = nodes_under(root);
    for (const Value value : plan_.floats) {
      if (becomes_half(value)) store_as_half(value);
    }
    for (const Node& node : nodes) {
      if (!reads_any_type(node)) feed(node);
    }
    for (Graph* graph : graphs_under(root)) convert_outputs(*graph);
    for (const Node& node : nodes) {
      if (node.is({"Cast", "CastLike"})) drop_if_idle(node);
    }
  }

  std::size_t weights() const { return weights_; }
  std::size_t casts() const { return casts_; }
  std::size_t changes() const { return halves_.size() + twins_.size(); }

 private:
  static bool reads_any_type(const Node& node) { return node.is({"Cast", "Shape", "Size"}); }

  bool wants_half(const Node& node, std::size_t input) const {
    return plan_.nodes.contains(node) && !must_stay_exact(node, input);
  }

  /// Whether an input or output of a graph is passed as float16.
  bool crosses_as_half(const Graph& graph, Value value) const {
    if (const auto owner = graph.owner()) return plan_.nodes.contains(*owner);
    return !keep_io_ && !plan_.precise.contains(value);
  }

  bool becomes_half(Value value) const {
    if (stored_tensor(value)) {
      if (plan_.precise.contains(value)) return false;
      if (value.is_output() && !crosses_as_half(value.graph(), value)) return false;
      return std::ranges::all_of(value.uses(),
                                 [&](const Use& use) { return wants_half(use.node, use.index); });
    }
    if (const auto producer = value.producer()) return plan_.nodes.contains(*producer);
    return value.is_input() && !value.sparse_initializer() && crosses_as_half(value.graph(), value);
  }

  void store_as_half(Value value) {
    halves_.insert(value);
    const auto producer = value.producer();
    if (const auto tensor = stored_tensor(value)) {
      ++weights_;
      if (!producer) value.set_initializer(tensor->cast(DataType::float16));
      for (const char* name : {"value_float", "value_floats"}) {
        if (producer && producer->attribute(name)) producer->remove_attribute(name);
      }
      if (producer) producer->set_attribute({"value", tensor->cast(DataType::float16)});
    } else if (producer && producer->is("Cast")) {
      producer->set_attribute({"to", DataType::float16});
    } else if (producer && producer->is("ConstantOfShape")) {
      const Attribute* fill = producer->attribute("value");
      const Tensor element = fill ? fill->as<Tensor>() : Tensor::of(std::vector<float>{0});
      producer->set_attribute({"value", element.cast(DataType::float16)});
    }
    if (value.type().is_tensor()) value.set_type(value.type().with_dtype(DataType::float16));
  }

  /// `value` itself, or its twin in the other type, made once, beside it.
  Value as_type(Value value, bool half) {
    if (!plan_.is_float.contains(value) || halves_.contains(value) == half) return value;
    Value& twin = twins_[value];
    if (twin) return twin;
    const DataType dtype = half ? DataType::float16 : DataType::float32;
    const std::string name = value.name() + "_" + to_string(dtype);
    const auto producer = value.producer();
    Builder build = producer ? Builder::after(*producer) : Builder::at_start(value.graph());
    const auto constant = value.constant();
    if (half && constant && constant->size() <= max_duplicated_elements) {
      return twin = build.constant(constant->cast(dtype), name);
    }
    ++casts_;
    twin = build.op("Cast", {value}, {{"to", dtype}});
    twin.rename(value.graph().unique_name(name));
    return twin;
  }

  void feed(const Node& node) {
    for (std::size_t index = 0; index < node.input_count(); ++index) {
      const Value input = node.input(index);
      const Value fitted = as_type(input, wants_half(node, index));
      if (fitted != input) node.set_input(index, fitted);
    }
  }

  /// ONNX Runtime fails to load some graphs in which float16 is cast to float16.
  void drop_if_idle(const Node& cast) {
    const Value input = cast.input(0);
    const Value output = cast.output();
    if (!halves_.contains(output) || (!halves_.contains(input) && !plan_.was_half.contains(input)))
      return;
    if (!output.is_output()) {
      move_readers(output, input);
      return cast.erase();
    }
    for (const Attribute& attribute : Attributes(cast.attributes()))
      cast.remove_attribute(attribute.name());
    cast.set_inputs({input});
    cast.set_operator("Identity");
  }

  void convert_outputs(Graph& graph) {
    std::vector<Value> outputs = graph.outputs();
    for (Value& output : outputs) {
      const bool half = crosses_as_half(graph, output);
      const Value inner = std::exchange(output, as_type(output, half));
      if (output == inner || !handed_over_.insert(inner).second) continue;
      const Type& declared = inner.type();
      if (declared.is_tensor()) {
        output.set_type(declared.with_dtype(half ? DataType::float16 : DataType::float32));
      }
      if (graph.owner() || inner.is_input()) continue;
      std::string name = inner.name();
      inner.rename(graph.unique_name(name + (half ? "_float32" : "_float16")));
      output.rename(std::move(name));
      output.set_metadata(inner.metadata());
    }
    if (outputs != graph.outputs()) graph.set_outputs(outputs);
  }

  const Plan& plan_;
  bool keep_io_;
  std::unordered_set<Value> halves_;
  std::unordered_map<Value, Value> twins_;
  std::unordered_set<Value> handed_over_;
  std::size_t weights_ = 0;
  std::size_t casts_ = 0;
};

/// A caller's float32 can no longer override these, and ONNX Runtime crashes on a float16 default.
void freeze_halved_defaults(Graph& graph, Plan& plan) {
  for (const Value input : graph.inputs()) {
    const auto fallback = input.initializer();
    if (!fallback || fallback->dtype() != DataType::float16 || !plan.is_float.contains(input))
      continue;
    graph.remove_input(input);
    plan.warnings.add("weight " + quote(input.name()), "no longer listed as an input");
  }
}

void warn_of_kept_interface(const Graph& graph, Plan& plan) {
  for (const auto& side : {graph.required_inputs(), graph.outputs()}) {
    for (const Value value : side) {
      if (!plan.precise.contains(value)) continue;
      plan.warnings.add(quote(value.name()), "stays float32, as float16 may not hold its values");
    }
  }
}

}  // namespace
}  // namespace mixed_precision

Report fp16(Model& model, const Fp16Options& options) {
  Report report;
  mixed_precision::check_names(model, options, report);
  Transaction transaction(model);
  mixed_precision::inline_unless_kept(model, options, report);
  mixed_precision::Plan plan = mixed_precision::make_plan(model, options);
  if (!options.keep_io) mixed_precision::warn_of_kept_interface(model.graph(), plan);
  mixed_precision::Converter converter(plan, options.keep_io);
  converter.convert(model.graph());
  mixed_precision::freeze_halved_defaults(model.graph(), plan);
  transaction.commit();

  report.changes += converter.changes();
  report.notes.push_back(
      fmt::format("converted {} and {}, adding {}", counted(plan.nodes.size(), "node"),
                  counted(converter.weights(), "weight"), counted(converter.casts(), "Cast")));
  report.counts = {
      {"nodes", plan.nodes.size()}, {"weights", converter.weights()}, {"casts", converter.casts()}};
  plan.notes.append_to(report.notes);
  plan.warnings.append_to(report.warnings);
  if (converter.changes() == 0) report.warnings.emplace_back("nothing could become float16");
  return report;
}

void declare_fp16(Registry& registry) {
  registry.add_pass("fp16", "Convert float32 weights and arithmetic to float16", fp16)
      .option("keep-io", &Fp16Options::keep_io, "Leave the inputs and outputs float32")
      .option("keep-op", &Fp16Options::keep_ops, "An operator type to leave in float32")
      .field_name("keep_ops")
      .option("keep-node", &Fp16Options::keep_nodes,
              "A name or glob of nodes, or of their outputs, to leave in float32")
      .field_name("keep_nodes");
}

}  // namespace onnx_surgeon
