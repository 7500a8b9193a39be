#include "onnx_surgeon/inference.h"

#include <algorithm>

#include "infer/context.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

Type declarable(const Type& type, Symbols& symbols) {
  if (type.kind() == Type::Kind::sequence)
    return Type::sequence_of(declarable(type.element(), symbols));
  if (type.kind() == Type::Kind::optional)
    return Type::optional_of(declarable(type.element(), symbols));
  if (!type.shape()) return type;
  Shape shape = *type.shape();
  for (Dim& dim : shape) dim = symbols.declarable(dim);
  return type.with_shape(std::move(shape));
}

/// Paddle writes -1 for an open size, which ONNX's checker takes for a number.
Type without_negative_sizes(const Type& type) {
  const auto is_negative = [](const Dim& dim) { return dim.number() && !dim.size(); };
  if (!type.shape() || std::ranges::none_of(*type.shape(), is_negative)) return type;
  Shape shape = *type.shape();
  std::ranges::replace_if(shape, is_negative, Dim());
  return type.with_shape(std::move(shape));
}

}  // namespace

Type Engine::reconciled_type(const Value& value, bool complete) {
  Type declared = complete ? without_negative_sizes(value.type()) : value.type();
  const Type& inferred = facts(value).type;
  if (!inferred.is_known() || (!declared.is_known() && !complete)) return declared;
  if (declared.kind() != inferred.kind()) return declarable(inferred, *symbols_);
  if (!inferred.is_tensor()) return declared;

  Type typed =
      inferred.dtype() == DataType::undefined ? declared : declared.with_dtype(inferred.dtype());
  if (!inferred.shape() || (!declared.shape() && !complete)) return typed;
  if (declared.rank() != inferred.rank())
    return declarable(typed.with_shape(inferred.shape()), *symbols_);

  Shape shape = *declared.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim& certain = (*inferred.shape())[axis];
    Dim& dim = shape[axis];
    bool corrects = certain.number() && (complete || dim.number());
    if (!certain.number()) {
      const bool is_stale = dim.size() && symbols_->follows_inputs(certain);
      const bool is_gap = dim.is_unknown() && !symbols_->declarable(certain).is_unknown();
      corrects = complete ? is_stale || is_gap : is_stale && !value.is_output();
    }
    if (corrects) dim = symbols_->declarable(certain);
  }
  return typed.with_shape(std::move(shape));
}

Inference::Inference(const Model& model) : Inference(model, {}) {}
Inference::Inference(const Model& model, const InferenceOptions& options)
    : engine_(std::make_shared<Engine>(model, options.trust_dim_names)) {}
Inference::Inference(Engine& borrowed) : engine_(std::shared_ptr<Engine>(), &borrowed) {}

const Type& Inference::type(Value value) const { return engine_->facts(value).type; }
Type Inference::declarable_type(Value value) const { return engine_->reconciled_type(value, true); }
std::optional<Tensor> Inference::constant(Value value) const {
  return engine_->facts(value).constant;
}

std::optional<std::vector<Dim>> Inference::elements(Value value) const {
  return elements_of(engine_->facts(value));
}

bool Inference::is_non_negative(const Dim& dim) const {
  return engine_->symbols().is_non_negative(dim);
}
bool Inference::may_vanish(const Dim& dim) const { return engine_->symbols().may_vanish(dim); }
Dim Inference::product(const std::vector<Dim>& dims) const {
  return engine_->symbols().product(dims);
}
Dim Inference::sum(const Dim& a, const Dim& b) const { return engine_->symbols().add(a, b); }

std::optional<Ints> Inference::ints(const Node& node, std::string_view name) const {
  return InferenceContext(*engine_, node).ints(name);
}

const Graph* Inference::taken_branch(const Node& node) const {
  const auto condition = node.is("If") ? constant(node.input(0)) : std::nullopt;
  if (!condition || condition->size() != 1 || condition->dtype() != DataType::boolean)
    return nullptr;
  return &node.subgraph(condition->to_ints().front() != 0 ? "then_branch" : "else_branch");
}

std::optional<std::string> Inference::fault(const Node& node) const { return engine_->fault(node); }

}  // namespace onnx_surgeon
