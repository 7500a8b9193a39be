#include "infer/engine.h"

#include <algorithm>

#include "infer/context.h"
#include "onnx_surgeon/evaluate.h"
#include "onnx_surgeon/limits.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::detail {
namespace {

/// Results up to this size are computed, as shapes may depend on them.
constexpr std::size_t computed_bytes = 2048;

Facts facts_of_constant(const Tensor& tensor) {
  return {.type = tensor.type(), .constant = tensor};
}

bool same_facts(const Facts& a, const Facts& b) {
  return a.type == b.type && a.constant.has_value() == b.constant.has_value() &&
         a.elements == b.elements;
}

/// Computes the node if its inputs are small constants. Returns whether it did.
bool compute(InferenceContext& context) {
  const Node& node = context.node;
  if (node.input_count() == 0) return false;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    const auto& constant = context.input(i).constant;
    if (node.input(i) && (!constant || constant->byte_size() > computed_bytes)) return false;
  }
  if (!node.subgraphs().empty() || !is_deterministic(node)) return false;
  std::vector<std::optional<Tensor>> inputs;
  inputs.reserve(node.input_count());
  for (std::size_t i = 0; i < node.input_count(); ++i) inputs.push_back(context.input(i).constant);
  const Evaluation result = evaluate(node, inputs, computed_bytes);
  for (std::size_t i = 0; result && i < context.outputs.size(); ++i) {
    if (result.outputs[i]) context.outputs[i] = facts_of_constant(*result.outputs[i]);
  }
  return static_cast<bool>(result);
}

/// Elements that are all numbers make a constant.
void settle_elements(Facts& facts) {
  const auto sizes = facts.type.sizes();
  std::size_t count = 1;
  for (const std::int64_t size : sizes.value_or(Ints())) {
    count = std::min(count * std::min<std::size_t>(size, most_elements + 1), most_elements + 1);
  }
  if (!sizes || count != facts.elements->size() || count > most_elements) {
    facts.elements.reset();
  } else if (const auto numbers = numbers_in(facts.elements)) {
    facts.constant = Tensor::of(*sizes, *numbers).cast(facts.type.dtype());
    facts.elements.reset();
  }
}

}  // namespace

std::optional<Elements> elements_of(const Facts& facts) {
  if (!facts.constant) return facts.elements;
  const Tensor& tensor = *facts.constant;
  const DataType dtype = tensor.dtype();
  if (tensor.size() > most_elements ||
      (dtype != DataType::int64 && dtype != DataType::int32 && dtype != DataType::boolean)) {
    return std::nullopt;
  }
  const Ints numbers = tensor.to_ints();
  return Elements(numbers.begin(), numbers.end());
}

Engine::Engine(const Model& model, bool trusts_names, Symbols::Equalities known)
    : library_(&data_of(model)),
      symbols_(std::make_shared<Symbols>(trusts_names, std::move(known))) {
  // First, so that no expression is given a name that an input uses.
  for (const Value& input : model.graph().inputs()) facts(input);
}

Engine::Engine(Engine& caller, const Node& call)
    : library_(caller.library_),
      symbols_(caller.symbols_),
      prefix_(caller.prefix_ + std::to_string(call.id()) + "/") {}

void Engine::unite_namesakes() {
  // One equality can bring another to light, but seldom a third.
  constexpr int most_rounds = 3;
  for (int round = 0; round < most_rounds && symbols_->has_namesakes(); ++round) {
    const std::size_t known = symbols_->equalities().size();
    for (const Node& node : library().graph().nodes()) fault(node);
    if (symbols_->equalities().size() == known) return;
    *this = Engine(library(), false, symbols_->equalities());
  }
}

Engine::Entry& Engine::entry(const ValueData& value) {
  const std::size_t block = value.id / block_size;
  if (block >= entries_.size()) entries_.resize(block + 1);
  if (!entries_[block]) entries_[block] = std::make_unique<std::array<Entry, block_size>>();
  return (*entries_[block])[value.id % block_size];
}

Engine::State& Engine::state(const NodeData& node) {
  if (node.id >= states_.size()) states_.resize(node.graph->model_data->nodes.size());
  return states_[node.id];
}

const Facts& Engine::facts(const Value& value) {
  static const Facts nothing;
  if (!value) return nothing;
  ValueData& data = data_of(value);
  const Entry& found = entry(data);
  if (!found.is_known) enter_scope(*data.graph);
  if (found.is_known) return found.facts;
  if (!data.producer) {
    store(data, facts_of_source(data));
  } else if (state(*data.producer) != State::waiting) {
    infer_with_ancestors(*data.producer);
  }
  return found.facts;
}

// The inputs of a Loop's or Scan's body get their facts when that node is inferred.
void Engine::enter_scope(const GraphData& graph) {
  if (!graph.holder || bound_.contains(&graph)) return;
  enter_scope(*graph.parent());
  if (!graph.input_list.empty() && state(*graph.holder) == State::unknown) {
    infer_with_ancestors(*graph.holder);
  }
  bound_.insert(&graph);
}

Facts Engine::facts_of_source(ValueData& value) {
  if (!value.is_input) return value.tensor ? facts_of_constant(*value.tensor) : Facts{value.type};
  if (value.graph != library_->main) return {};
  if (!value.type.is_tensor() || !value.type.shape()) {
    // The sizes inside a sequence are not checked by runtimes, so they are not believed.
    const Type& element = value.type.element();
    if (!element.is_tensor() || value.type.kind() == Type::Kind::map) return {value.type};
    const auto wrap =
        value.type.kind() == Type::Kind::sequence ? Type::sequence_of : Type::optional_of;
    return {wrap(element.with_shape(std::nullopt))};
  }
  Shape shape;
  for (const Dim& dim : *value.type.shape()) shape.push_back(symbols_->for_input(dim));
  return {{value.type.dtype(), std::move(shape)}};
}

void Engine::infer_with_ancestors(NodeData& node) {
  // Most nodes' producers are known, and then this stays empty.
  std::vector<NodeData*> pending;
  const auto wait_for = [&](ValueData* value) {
    if (value && value->producer && state(*value->producer) == State::unknown) {
      pending.push_back(value->producer);
    }
  };
  const auto wait_for_inputs = [&](NodeData& reader) {
    state(reader) = State::waiting;
    for (const Slot& input : reader.inputs) wait_for(input.value);
    bool has_subgraph = false;
    for_each_subgraph(reader, [&](const GraphData&) { has_subgraph = true; });
    if (!has_subgraph) return;
    for (const Value& captured : handle(&reader).captures()) wait_for(&data_of(captured));
  };
  wait_for_inputs(node);
  while (!pending.empty()) {
    NodeData& top = *pending.back();
    if (state(top) == State::unknown) {
      wait_for_inputs(top);
    } else {
      pending.pop_back();
      if (state(top) == State::waiting) infer(top);
    }
  }
  if (state(node) == State::waiting) infer(node);
}

void Engine::apply_rule(InferenceContext& context) {
  const Node& node = context.node;
  const Operator& op = *data_of(node).op;
  if (const Function* function = library().find_function(node))
    return infer_call(context, *function);
  if (op.index >= rules_.size()) rules_.resize(op.index + 1);
  auto& native = rules_[op.index];
  if (!native) {
    const ShapeRule found = op.standard ? find_shape_rule(op.op_type) : nullptr;
    native = NativeRule{found, found ? find_operator_row(op.op_type) : nullptr};
  }
  const auto [rule, row] = *native;
  const int opset = node.opset();

  // A runtime may have had an operator before ONNX did.
  const bool is_onnxs = row && opset >= row->since;
  if (const CustomOperator* custom = is_onnxs ? nullptr : find_custom_operator(node)) {
    if (!custom->infer) return;
    // The plugin asks questions through a public Inference that borrows this engine.
    const auto types = custom->infer(node, Access::make<Inference>(*this));
    for (std::size_t i = 0; i < std::min(types.size(), context.outputs.size()); ++i) {
      context.outputs[i].type = types[i];
    }
    return;
  }
  if (opset == 0 || opset > newest_known_opset) return;
  if (compute(context)) return;
  // Before opset 7, broadcasting and much else went by attributes.
  if (rule && opset >= 7) return rule(context);
  if (op.standard || op.domain.starts_with("ai.onnx")) infer_from_schema(context);
}

void Engine::infer(NodeData& node) {
  InferenceContext context(*this, handle(&node));
  if (!faults_.empty()) faults_.erase(&node);
  const auto constant = context.node.output() ? context.node.output().constant() : std::nullopt;
  if (constant) {
    context.outputs.front() = facts_of_constant(*constant);
  } else if (!node.outputs.empty() && !context.node.has_attribute_references()) {
    try {
      apply_rule(context);
    } catch (const Error& error) {
      faults_[&node] = error.message();
      for (Facts& output : context.outputs) {
        output = {output.type.is_tensor() ? Type(output.type.dtype()) : Type()};
      }
    }
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i]) store(*node.outputs[i], std::move(context.outputs[i]));
  }
  state(node) = State::known;
}

void Engine::store(const ValueData& value, Facts facts) {
  Type& type = facts.type;
  if (type.dtype() == DataType::undefined && (type.is_tensor() || !type.is_known())) {
    // Runtimes enforce a declared element type, so it can be believed where nothing else is known.
    const bool is_declared = value.type.is_tensor() && value.type.dtype() != DataType::undefined;
    type = is_declared ? type.with_dtype(value.type.dtype()) : (type.shape() ? type : Type());
    facts.elements.reset();
  }
  const auto key = [&](std::size_t index) {
    return prefix_ + std::to_string(value.id) + "." + std::to_string(index);
  };
  const auto is_open = [](const Dim& dim) { return !dim.size() && dim.symbol().empty(); };
  if (type.rank() > limits::rank) type = type.dtype();
  if (type.shape() && std::ranges::any_of(*type.shape(), is_open)) {
    Shape shape = *type.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (is_open(shape[axis])) shape[axis] = Symbols::made_up_size(key(axis));
    }
    type = {type.dtype(), std::move(shape)};
  }
  if (facts.elements) settle_elements(facts);
  for (std::size_t i = 0; facts.elements && i < facts.elements->size(); ++i) {
    Dim& element = (*facts.elements)[i];
    if (element.is_unknown()) element = Symbols::made_up_number(key(i));
  }
  entry(value) = {std::move(facts), true};
}

void Engine::forget(const GraphData& graph) {
  for (const NodeData* node = graph.first; node; node = node->next) {
    state(*node) = State::unknown;
    for (const ValueData* output : node->outputs) {
      if (output) entry(*output) = {};
    }
    for_each_subgraph(*node, [&](const GraphData& inner) {
      bound_.erase(&inner);
      for (const ValueData* input : inner.input_list) entry(*input) = {};
      forget(inner);
    });
  }
}

void Engine::bind_inputs(const Graph& graph, std::vector<Facts> inputs) {
  forget(data_of(graph));
  bound_.insert(&data_of(graph));
  const auto parameters = graph.inputs();
  inputs.resize(parameters.size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    store(data_of(parameters[i]), std::move(inputs[i]));
}

bool Engine::refresh(const Node& node) {
  NodeData& data = data_of(node);
  enter_scope(*data.graph);
  // Nobody has asked about this constant, and folding will remove it.
  if (state(data) == State::unknown && node.is("Constant")) return false;
  std::vector<Facts> before;
  if (state(data) == State::known) {
    for (const Value& output : node.outputs()) before.push_back(facts(output));
  }
  infer_with_ancestors(data);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!same_facts(before[i], facts(node.output(i)))) return true;
  }
  return false;
}

void Engine::discard(const ValueData& value) {
  const std::size_t block = value.id / block_size;
  if (block < entries_.size() && entries_[block]) entry(value) = {};
}

std::optional<std::string> Engine::fault(const Node& node) {
  if (NodeData& data = data_of(node); state(data) == State::unknown) {
    enter_scope(*data.graph);
    infer_with_ancestors(data);
  }
  if (faults_.empty()) return std::nullopt;
  const auto found = faults_.find(&data_of(node));
  return found == faults_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace onnx_surgeon::detail
