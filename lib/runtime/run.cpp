#include "runtime/run.h"

#include <algorithm>
#include <unordered_set>

#include "ir/expansion.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/passes/lower.h"
#include "runtime/session.h"

namespace onnx_surgeon {
namespace runtime {
namespace {

bool shape_fits(const std::optional<Shape>& declared, const Shape& given) {
  return !declared || std::ranges::equal(*declared, given, [](const Dim& need, const Dim& got) {
    return !need.size() || need == got;
  });
}

Type without_optional(const Type& type) {
  return type.kind() == Type::Kind::optional ? type.element() : type;
}

}  // namespace

bool needs_lowering(const Model& model) {
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) {
      const CustomOperator* custom = find_custom_operator(node);
      if (custom && custom->lower) return true;
    }
  }
  return false;
}

Model runnable_copy(const Model& model) {
  detail::require_bounded_expansion(model);
  Model copy = model.clone();
  if (needs_lowering(copy)) lower(copy);
  return copy;
}

void require_fit(const Value& input, const Type& given) {
  const Type needed = without_optional(input.type());
  if (!needed.is_known()) return;
  const bool same_dtype = needed.is_tensor() && needed.dtype() == given.dtype();
  if (same_dtype && shape_fits(needed.shape(), *given.shape())) return;
  Error error(ErrorCode::shape_mismatch,
              "needs " + to_string(needed) + ", but got " + to_string(given));
  if (!needed.is_tensor()) {
    error.hint("only tensors can be fed");
  } else if (!same_dtype) {
    error.hint("nothing is cast for you: convert the array to " + to_string(needed.dtype()));
  }
  throw error.at("input " + quote(input.name()));
}

void require_inputs(const Graph& graph, const NamedTensors& inputs) {
  std::unordered_set<Value> fed;
  for (const auto& [name, tensor] : inputs) {
    const Value input = graph.input(name);
    if (!fed.insert(input).second) {
      throw Error(ErrorCode::invalid_argument, "input " + quote(name) + " is given twice");
    }
    require_fit(input, tensor.type());
  }
  std::string missing;
  for (const Value& input : graph.required_inputs()) {
    if (fed.contains(input) || input.type().kind() == Type::Kind::optional) continue;
    if (!missing.empty()) missing += "; ";
    missing +=
        "input " + quote(input.name()) + " needs " + to_string(input.type()) + ", but got nothing";
  }
  if (!missing.empty()) throw Error(ErrorCode::not_found, missing);
}

const Tensor* find_named(const NamedTensors& tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &NamedTensors::value_type::first);
  return found == tensors.end() ? nullptr : &found->second;
}

}  // namespace runtime

NamedTensors run(const Model& model, const NamedTensors& inputs) {
  runtime::require_inputs(model.graph(), inputs);
  return runtime::Session(runtime::runnable_copy(model)).run(inputs);
}

}  // namespace onnx_surgeon
