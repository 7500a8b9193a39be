#pragma once

// Keeping declared types true when a model's inputs change.

#include <string>
#include <unordered_map>

#include "editing/graphs.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::editing {

/// `type` with each dimension passed through `change`, inside sequences and optionals too.
template <class Change>
Type with_dims(const Type& type, const Change& change) {
  if (type.kind() == Type::Kind::sequence) {
    return Type::sequence_of(with_dims(type.element(), change));
  }
  if (type.kind() == Type::Kind::optional) {
    return Type::optional_of(with_dims(type.element(), change));
  }
  if (!type.shape()) return type;
  Shape shape = *type.shape();
  for (Dim& dim : shape) {
    if (Dim changed = change(dim); changed != dim) dim = std::move(changed);
  }
  return type.with_shape(std::move(shape));
}

/// What symbols have become.
using Substitutions = std::unordered_map<std::string, Dim>;

inline Type substituted(const Type& type, const Substitutions& symbols) {
  return with_dims(type, [&](const Dim& dim) {
    const auto found = symbols.find(dim.symbol());
    return found == symbols.end() ? dim : found->second;
  });
}

/// Whether a tensor of one type might also be of the other.
inline bool are_compatible(const Type& a, const Type& b) {
  if (!a.is_known() || !b.is_known()) return true;
  if (a.kind() != b.kind()) return false;
  const bool are_typed = a.dtype() != DataType::undefined && b.dtype() != DataType::undefined;
  if (are_typed && a.dtype() != b.dtype()) return false;
  if (!are_compatible(a.element(), b.element())) return false;
  if (!a.shape() || !b.shape()) return true;
  return std::ranges::equal(*a.shape(), *b.shape(), [](const Dim& x, const Dim& y) {
    return !x.size() || !y.size() || x.size() == y.size();
  });
}

/// Gives the main graph's outputs the types that inference finds, where it finds any.
inline void declare_outputs(const Model& model, const Inference& facts) {
  for (const Value output : model.graph().outputs()) {
    const Type type = facts.declarable_type(output);
    if (type.is_known() && !output.is_input()) output.set_type(type);
  }
}

}  // namespace onnx_surgeon::editing
