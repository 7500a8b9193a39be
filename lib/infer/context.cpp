#include "infer/context.h"

#include <algorithm>

#include "onnx_surgeon/limits.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::detail {

bool is_list(const Tensor& tensor) {
  constexpr std::size_t longest_list_bytes = std::size_t{1} << 20U;
  return tensor.rank() <= 1 && tensor.byte_size() <= longest_list_bytes &&
         (tensor.dtype() == DataType::int64 || tensor.dtype() == DataType::int32);
}

std::optional<Elements> InferenceContext::list(std::string_view name) const {
  const auto index = input_for_list(node.op_type(), name, node.opset());
  if (!index) {
    const Attribute* attribute = node.attribute(name);
    if (!attribute) return Elements();
    if (const auto* one = attribute->get_if<std::int64_t>()) return Elements{*one};
    const auto* many = attribute->get_if<Ints>();
    return many ? std::optional(Elements(many->begin(), many->end())) : std::nullopt;
  }
  if (!node.input(*index)) return Elements();
  const Facts& facts = input(*index);
  if (facts.elements) return facts.elements;
  if (facts.constant && is_list(*facts.constant)) {
    const Ints numbers = facts.constant->to_ints();
    return Elements(numbers.begin(), numbers.end());
  }
  const auto sizes = facts.type.sizes();
  if (!sizes || sizes->size() != 1 || std::cmp_greater(sizes->front(), limits::rank)) {
    return std::nullopt;
  }
  return Elements(static_cast<std::size_t>(sizes->front()));
}

std::optional<Ints> InferenceContext::ints(std::string_view name) const {
  return numbers_in(list(name));
}

std::optional<Ints> numbers_in(const std::optional<Elements>& elements) {
  if (!elements) return std::nullopt;
  Ints numbers;
  numbers.reserve(elements->size());
  for (const Dim& element : *elements) {
    if (!element.number()) return std::nullopt;
    numbers.push_back(*element.number());
  }
  return numbers;
}

void throw_misfit(const std::string& cause) { throw Error(ErrorCode::shape_mismatch, cause); }

std::size_t axis_within(std::int64_t axis, std::size_t rank) {
  if (const auto at = normalize_axis(axis, rank)) return *at;
  throw_misfit("axis " + std::to_string(axis) + " is out of range for rank " +
               std::to_string(rank));
}

std::vector<bool> axis_mask(const Ints& axes, std::size_t rank) {
  std::vector<bool> mask(rank);
  for (const std::int64_t axis : axes) {
    const std::size_t at = axis_within(axis, rank);
    if (mask[at]) throw_misfit("axes " + to_string(axes) + " repeat");
    mask[at] = true;
  }
  return mask;
}

Dim InferenceContext::common_size(const Dim& a, const Dim& b) const {
  if (a == b) return a;
  if (a.number() && b.number()) {
    throw_misfit("sizes " + to_string(a) + " and " + to_string(b) + " must be equal");
  }
  if (always_runs()) symbols.note_equal(a, b);
  const bool prefers_b = b.number() || symbols.is_earlier_namesake(b, a) ||
                         (!a.number() && Symbols::is_made_up(a) && !Symbols::is_made_up(b));
  return prefers_b ? b : a;
}

Shape broadcast_shapes(Symbols& symbols, const Shape& a, const Shape& b) {
  const bool a_is_longer = a.size() >= b.size();
  Shape result = a_is_longer ? a : b;
  const Shape& shorter = a_is_longer ? b : a;
  for (std::size_t i = 0, at = result.size() - shorter.size(); i < shorter.size(); ++i, ++at) {
    result[at] = symbols.broadcast(result[at], shorter[i]);
  }
  return result;
}

}  // namespace onnx_surgeon::detail
