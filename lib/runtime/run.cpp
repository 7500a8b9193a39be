#include "runtime/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_set>

#include "ir/expansion.h"
#include "onnx_surgeon/ir_version.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/passes/lower.h"
#include "runtime/rounding.h"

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

/// The plugins' operators in the model that ONNX Runtime lacks.
std::vector<std::string> operators_to_lower(const Model& model) {
  std::set<std::string> found;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) {
      const CustomOperator* custom = find_custom_operator(node);
      if (custom && custom->lower && !custom->in_onnx_runtime)
        found.insert(node.domain() + "::" + node.op_type());
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace

bool needs_lowering(const Model& model) { return !operators_to_lower(model).empty(); }

Model runnable_copy(const Model& model) {
  detail::require_bounded_expansion(model);
  Model copy = model.clone();
  if (auto ops = operators_to_lower(copy); !ops.empty()) lower(copy, {.ops = std::move(ops)});
  // A runtime refuses a newer IR version than its own, though few models need theirs.
  constexpr int ir_version_of_oldest_runtime = 8;
  if (copy.ir_version() > ir_version_of_oldest_runtime) {
    lower_ir_version(copy);
    copy.require_ir_version(ir_version_of_oldest_runtime);
  }
  return copy;
}

void require_fit(const std::string& input, const Type& declared, const Type& given) {
  const Type needed = without_optional(declared);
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
  throw error.at("input " + quote(input));
}

InputTypes::InputTypes(const Graph& graph) {
  const std::vector<Value> required = graph.required_inputs();
  const std::unordered_set<Value> lacks_default(required.begin(), required.end());
  for (const Value& input : graph.inputs()) {
    const bool is_optional = input.type().kind() == Type::Kind::optional;
    entries_.push_back({input.name(), input.type(), lacks_default.contains(input) && !is_optional});
  }
}

void InputTypes::require(const NamedTensors& inputs) const {
  std::unordered_set<std::string_view> fed;
  for (const auto& [name, tensor] : inputs) {
    const auto entry = std::ranges::find(entries_, name, &Entry::name);
    if (entry == entries_.end()) {
      std::vector<std::string> names;
      std::ranges::transform(entries_, std::back_inserter(names), &Entry::name);
      throw unknown_name("there is no input named", name, names);
    }
    if (!fed.insert(name).second) {
      throw Error(ErrorCode::invalid_argument, "input " + quote(name) + " is given twice");
    }
    require_fit(name, entry->type, tensor.type());
  }
  std::string missing;
  for (const auto& [name, type, required] : entries_) {
    if (!required || fed.contains(name)) continue;
    missing += fmt::format("{}input {} needs {}, but got nothing", missing.empty() ? "" : "; ",
                           quote(name), to_string(type));
  }
  if (!missing.empty()) throw Error(ErrorCode::not_found, missing);
}

const Tensor* find_named(const NamedTensors& tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &NamedTensors::value_type::first);
  return found == tensors.end() ? nullptr : &found->second;
}

}  // namespace runtime

NamedTensors run(const Model& model, const NamedTensors& inputs) {
  runtime::InputTypes(model.graph()).require(inputs);
  return Session(model).run(inputs);
}

Measurement run_watching(const Model& model, const NamedTensors& inputs, SessionOptions options) {
  runtime::InputTypes(model.graph()).require(inputs);
  options.measure = options.measure || runtime::uses_half(model);
  const Session session(model, options);
  return options.measure ? session.measure(inputs) : Measurement{session.run(inputs)};
}

}  // namespace onnx_surgeon
