#include "reshape_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::resizing {
namespace {

/// What each symbol of the inputs has become, or unknown if it has become several things.
Substitutions changed_symbols(const InputShapes& shapes) {
  Substitutions symbols;
  for (const auto& [input, shape] : shapes) {
    for (std::size_t axis = 0; input.shape() && axis < shape.size(); ++axis) {
      const std::string& symbol = (*input.shape())[axis].symbol();
      if (symbol.empty()) continue;
      Dim& image = symbols.try_emplace(symbol, shape[axis]).first->second;
      if (image != shape[axis]) image = Dim();
    }
  }
  return symbols;
}

/// If no number changes, the model only runs on fewer shapes, and declared numbers stay true.
bool changes_numbers(const InputShapes& shapes) {
  return std::ranges::any_of(shapes, [](const auto& entry) {
    const auto& [input, shape] = entry;
    return input.shape() &&
           !std::ranges::equal(*input.shape(), shape, [](const Dim& a, const Dim& b) {
             return !a.size() || a.size() == b.size();
           });
  });
}

}  // namespace

void require_default_fits(Value input, const Shape& shape) {
  const auto fallback = input.initializer();
  if (!fallback || are_compatible(fallback->type(), input.type().with_shape(shape))) return;
  throw Error(ErrorCode::shape_mismatch,
              fmt::format("it is {} with a default, and cannot take the shape {}",
                          to_string(input.type()), to_string(shape)))
      .at(input);
}

void reshape_inputs(Model& model, const InputShapes& shapes) {
  const Substitutions symbols = changed_symbols(shapes);
  const bool keeps_numbers = !changes_numbers(shapes);
  const auto loosened = [&](const Dim& dim) {
    if (const auto found = symbols.find(dim.symbol()); found != symbols.end()) return found->second;
    return keeps_numbers && dim.number() != -1 ? dim : Dim();
  };
  for (const Graph* graph : model.graphs()) {
    const bool is_main = graph == &model.graph();
    for (const Value value : values_of(*graph)) {
      if (!value.type().is_known() || value.initializer() || (is_main && value.is_input()))
        continue;
      // Inference can say the rest again; nothing can for the result of an unknown operator.
      const auto producer = value.producer();
      const bool is_needed = value.is_output() || !producer || !producer->is_standard();
      const bool is_stale = !is_needed && value.metadata() == Metadata{};
      value.set_type(is_stale ? Type() : with_dims(value.type(), loosened));
    }
  }
  for (const auto& [input, shape] : shapes) input.set_type(input.type().with_shape(shape));
}

}  // namespace onnx_surgeon::resizing
