#include "eval/interpreter.h"

#include <algorithm>
#include <cmath>

#include "eval/numbers.h"
#include "onnx_surgeon/model.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::eval {
namespace {

constexpr int max_depth = 16;
/// What a node or a graph costs before it has touched an element, and what writing a body out does.
constexpr double step_work = 2e4;
constexpr double expansion_work = 1e6;

/// Values on the way to a result may be larger than it: room in proportion to what goes in and out.
std::size_t working_bytes(Call& call) {
  constexpr std::size_t least = std::size_t{16} << 20;
  constexpr std::size_t most = std::size_t{2} << 30;
  std::size_t bytes = std::min(call.max_bytes(), most);
  for (const auto& input : call.all_inputs()) bytes += input ? footprint(*input) : 0;
  return std::clamp(16 * std::min(bytes, most), least, most);
}

/// A call inside an expanded body stands in a scratch model, which needs the function too.
void import_function(const Function& source, Model& model) {
  Function& copy = model.add_function(source.domain(), source.name(), source.overload());
  for (const Opset& opset : source.opsets()) copy.set_opset(opset.domain, opset.version);
  copy.set_attributes(source.attribute_names(), source.attribute_defaults());
  ValueMap values;
  for (const Value input : source.body().inputs()) {
    values[input] = copy.body().add_input(input.name(), input.type());
  }
  copy.body().set_outputs(Builder::at_end(copy.body()).splice(source.body(), values));
}

bool holds_nan(const Tensor& tensor) {
  if (!is_real(tensor.dtype())) return false;
  const Reals values = reals(tensor);
  return std::any_of(values.begin(), values.end(), [](double x) { return std::isnan(x); });
}

}  // namespace

Interpreter::Interpreter(Call& call)
    : call_(call),
      outer_(call.effort().interpreter),
      origin_(outer_ ? outer_->origin_ : call.node().graph().model()),
      bytes_left_(outer_ ? outer_->bytes_left_ : working_bytes(call)) {
  require(call.effort().depth < max_depth, "its bodies are nested too deeply");
  require(outer_ || call.node().captures().empty(), "a subgraph reads values from outside it");
  ++call.effort().depth;
  call.effort().interpreter = this;
}

Interpreter::~Interpreter() {
  --call_.effort().depth;
  call_.effort().interpreter = outer_;
}

Tensor Interpreter::fetch(Value value) const {
  for (const Interpreter* scope = this; scope; scope = scope->outer_) {
    if (const auto found = scope->values_.find(value); found != scope->values_.end()) {
      return found->second;
    }
  }
  const auto constant = value.constant();
  if (!constant) refuse("value " + quote(value.name()) + " is not known");
  return *constant;
}

void Interpreter::retain(std::size_t bytes) {
  require(bytes <= bytes_left_, "its intermediate results would exceed the size budget");
  bytes_left_ -= bytes;
}

void Interpreter::assign(Value value, Tensor tensor) {
  if (const auto old = values_.find(value); old != values_.end()) {
    bytes_left_ += footprint(old->second);
  }
  retain(footprint(tensor));
  values_.insert_or_assign(value, std::move(tensor));
}

void Interpreter::run_node(const Node& node) {
  call_.spend(step_work);
  Operands inputs(node.input_count());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!node.input(i)) continue;
    inputs[i] = fetch(node.input(i));
    call_.spend(static_cast<double>(inputs[i]->size()));
  }
  Evaluation evaluation = evaluate_within(node, inputs, bytes_left_, call_.effort());
  if (!evaluation) refuse(evaluation.refusal);
  for (std::size_t i = 0; i < evaluation.outputs.size(); ++i) {
    if (evaluation.outputs[i]) assign(node.output(i), *std::move(evaluation.outputs[i]));
  }
}

std::vector<Tensor> Interpreter::run(const Graph& graph, const std::vector<Tensor>& inputs) {
  const std::vector<Value> formals = graph.inputs();
  const std::vector<Value> outputs = graph.outputs();
  call_.spend(step_work * static_cast<double>(1 + formals.size() + outputs.size()));
  require(formals.size() == inputs.size(), "a body has the wrong number of inputs");
  for (std::size_t i = 0; i < inputs.size(); ++i) assign(formals[i], inputs[i]);
  for (const Node& node : graph.sorted_nodes()) {
    try {
      run_node(node);
    } catch (const Refusal& refusal) {
      refuse("in its body, " + printable(node.op_type()) + ": " + refusal.what());
    }
  }
  std::vector<Tensor> results;
  results.reserve(outputs.size());
  for (const Value output : outputs) results.push_back(fetch(output));
  return results;
}

std::optional<Results> fold_through_body(Call& call) {
  const Node& node = call.node();
  Model& model = node.graph().model();
  const Interpreter* outer = call.effort().interpreter;
  const Function* function = (outer ? outer->origin() : model).find_function(node);
  if (!function && !node.is_standard() && !node.domain().starts_with("ai.onnx."))
    return std::nullopt;
  if (function && !model.find_function(node)) import_function(*function, model);
  const int opset = node.graph().opset();
  if (opset < 1 || opset > newest_known_opset) return std::nullopt;

  call.spend(expansion_work);
  const Model scratch(opset);
  Graph& body = scratch.graph();
  std::vector<Tensor> tensors;
  std::vector<Value> formals;
  std::vector<Type> types;
  for (const auto& input : call.all_inputs()) {
    types.push_back(input ? input->type() : Type());
    formals.push_back(input ? body.add_input(body.unique_name("input"), types.back()) : Value());
    if (input) tensors.push_back(*input);
  }
  Builder build = Builder::at_end(body);
  const auto outputs = expand(node, build, formals, types);
  if (!outputs) return std::nullopt;
  call.accept_attributes();

  Interpreter interpreter(call);
  interpreter.run(body, tensors);
  Results results;
  results.tensors.resize(outputs->size());
  for (std::size_t i = 0; i < outputs->size(); ++i) {
    if (!(*outputs)[i] || !call.wants(i)) continue;
    results.tensors[i] = interpreter.fetch((*outputs)[i]);
    // Runtimes have kernels of their own for composite operators, which often avoid a body's NaN.
    require(function || !holds_nan(*results.tensors[i]), "its definition gives NaN here");
  }
  return results;
}

}  // namespace onnx_surgeon::eval
