// If, Loop, Scan and calls of local functions.

#include <algorithm>

#include "infer/context.h"
#include "schema/expand.h"

namespace onnx_surgeon::detail {
namespace {

/// Each guess at a loop's shapes infers its body again, so guessing stops at this depth.
constexpr int deepest_guess = 3;
constexpr int most_guesses = 3;

Type without_shapes(const Type& type) {
  if (type.kind() == Type::Kind::sequence) return Type::sequence_of(without_shapes(type.element()));
  if (type.kind() == Type::Kind::optional) return Type::optional_of(without_shapes(type.element()));
  return type.is_tensor() ? Type(type.dtype()) : type;
}

/// What holds of a value that has one type or the other.
Type either(const Type& a, const Type& b) {
  if (a.kind() != b.kind())
    return a.is_known() && b.is_known() ? Type() : without_shapes(a.is_known() ? a : b);
  if (!a.is_tensor() || !a.shape() || a.rank() != b.rank()) return without_shapes(a);
  Shape shape = *a.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != (*b.shape())[axis]) shape[axis] = {};
  }
  return {a.dtype(), std::move(shape)};
}

std::vector<Facts> results_of(InferenceContext& context, const Graph& body, std::size_t expected) {
  std::vector<Facts> results;
  for (const Value& output : body.outputs()) results.push_back(context.engine.facts(output));
  if (results.size() != expected) throw_misfit("a subgraph has the wrong number of outputs");
  return results;
}

void branch(InferenceContext& context) {
  const auto facts_of = [&](const char* name) {
    return results_of(context, context.node.subgraph(name), context.outputs.size());
  };
  if (const auto condition = numbers_in(context.elements(0)); condition && condition->size() == 1) {
    context.outputs = facts_of(condition->front() != 0 ? "then_branch" : "else_branch");
    return;
  }
  const auto then_facts = facts_of("then_branch");
  const auto else_facts = facts_of("else_branch");
  for (std::size_t i = 0; i < context.outputs.size(); ++i) {
    context.outputs[i].type = either(then_facts[i].type, else_facts[i].type);
  }
}

/// One iteration's result, stacked along `axis`. Symbols from the body mean nothing outside it.
Type stacked(const Type& step, std::int64_t axis, const Dim& count) {
  if (!step.shape()) return without_shapes(step);
  Shape shape = *step.shape();
  std::ranges::replace_if(shape, [](const Dim& dim) { return !dim.number(); }, Dim());
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis_within(axis, shape.size() + 1)),
               count);
  return {step.dtype(), std::move(shape)};
}

/// Infers a body whose inputs from `first` on, `count` of them, are fed by its own outputs from
/// `first_result` on. It guesses that they keep their shapes, and weakens what proves wrong.
std::vector<Facts> settle_body(InferenceContext& context, std::vector<Facts>& inputs,
                               std::size_t first, std::size_t count, std::size_t first_result) {
  const Graph& body = context.node.subgraph("body");
  if (body.inputs().size() != inputs.size() || context.outputs.size() < count) {
    throw_misfit("the body does not fit the node's inputs and outputs");
  }
  for (int guess = data_of(body).depth > deepest_guess ? most_guesses : 0;; ++guess) {
    for (std::size_t i = first; i < first + count; ++i) {
      Type& type = inputs[i].type;
      if (guess == most_guesses || !type.is_tensor()) type = without_shapes(type);
    }
    context.engine.bind_inputs(body, inputs);
    auto results = results_of(context, body, first_result + context.outputs.size());
    bool holds = true;
    for (std::size_t i = 0; i < count; ++i) {
      Type& type = inputs[first + i].type;
      if (!type.shape()) continue;
      Type weaker = either(type, results[first_result + i].type);
      holds = holds && weaker == type;
      type = std::move(weaker);
    }
    if (holds) return results;
  }
}

void loop(InferenceContext& context) {
  const std::size_t carried = std::max<std::size_t>(context.node.input_count(), 2) - 2;
  // ONNX Runtime gives the counter and condition rank 1 where the body declares them so.
  const auto parameters = context.node.subgraph("body").inputs();
  const auto control = [&](std::size_t index, DataType dtype) {
    const bool is_scalar = index < parameters.size() && parameters[index].type().rank() == 0U;
    return Facts{is_scalar && index == 0 ? Type(dtype, Shape()) : Type(dtype)};
  };
  std::vector<Facts> inputs{control(0, DataType::int64), control(1, DataType::boolean)};
  for (std::size_t i = 0; i < carried; ++i) inputs.push_back({context.input(i + 2).type});
  const auto results = settle_body(context, inputs, 2, carried, 1);
  for (std::size_t i = 0; i < context.outputs.size(); ++i) {
    if (i >= carried) {
      context.outputs[i].type = stacked(results[i + 1].type, 0, Dim());
    } else if (inputs[i + 2].type.kind() == results[i + 1].type.kind()) {
      context.outputs[i].type = inputs[i + 2].type;
    }
  }
}

void scan(InferenceContext& context) {
  const Node& node = context.node;
  const std::int64_t scanned = node.int_attribute("num_scan_inputs", 0);
  if (node.opset() < 9 || scanned < 1 || std::cmp_greater(scanned, node.input_count())) return;
  const std::size_t carried = node.input_count() - static_cast<std::size_t>(scanned);
  const auto axis_of = [&](const char* name, std::size_t index) {
    const Ints axes = node.ints_attribute(name).value_or(Ints());
    return index < axes.size() ? axes[index] : 0;
  };
  std::vector<Facts> inputs;
  Dim length;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    Type type = context.input(i).type;
    if (i >= carried && type.shape()) {
      Shape shape = *type.shape();
      const std::size_t axis = axis_within(axis_of("scan_input_axes", i - carried), shape.size());
      length = shape[axis];
      shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
      type = {type.dtype(), std::move(shape)};
    }
    inputs.push_back({std::move(type)});
  }
  const auto results = settle_body(context, inputs, 0, carried, 0);
  for (std::size_t i = 0; i < context.outputs.size(); ++i) {
    context.outputs[i].type =
        i < carried ? inputs[i].type
                    : stacked(results[i].type, axis_of("scan_output_axes", i - carried), length);
  }
}

}  // namespace

// The body is copied, since its attributes and omitted inputs differ from call to call.
void infer_call(InferenceContext& context, const Function& function) {
  if (data_of(context.engine.library()).expands_too_far) return;
  Model scratch;
  for (const Opset& opset : function.opsets()) scratch.set_opset(opset.domain, opset.version);
  std::vector<Value> parameters;
  std::vector<Facts> arguments;
  for (std::size_t i = 0; i < context.node.input_count(); ++i) {
    const bool is_given = static_cast<bool>(context.node.input(i));
    parameters.push_back(is_given ? scratch.graph().add_input(std::to_string(i), {}) : Value());
    if (is_given) arguments.push_back(context.input(i));
  }
  Builder build = Builder::at_end(scratch.graph());
  const auto results = expand_function(function, context.node, build, parameters);
  if (!results) return;
  Engine inner(context.engine, context.node);
  inner.bind_inputs(scratch.graph(), std::move(arguments));
  for (std::size_t i = 0; i < context.outputs.size(); ++i)
    context.outputs[i] = inner.facts((*results)[i]);
}

void add_control_flow_rules(ShapeRules& table) {
  table.insert({{"If", branch}, {"Loop", loop}, {"Scan", scan}});
}

}  // namespace onnx_surgeon::detail
