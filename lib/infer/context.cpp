#include "infer/context.h"

#include <algorithm>

#include "ir/moved_lists.h"
#include "onnx_surgeon/limits.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/version.h"
#include "schema/libonnx.h"

namespace onnx_surgeon {
namespace detail {
namespace {

/// Lists of sizes may be long, but weights are never read.
constexpr std::size_t longest_list_bytes = std::size_t{1} << 20U;

bool is_list(const Tensor& tensor) {
  return tensor.rank() <= 1 && tensor.byte_size() <= longest_list_bytes &&
         (tensor.dtype() == DataType::int64 || tensor.dtype() == DataType::int32);
}

}  // namespace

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
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    throw_misfit("axis " + std::to_string(axis) + " is out of range for rank " +
                 std::to_string(rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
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

ShapeRule find_shape_rule(std::string_view op_type) {
  static const ShapeRules table = [] {
    ShapeRules made;
    add_elementwise_rules(made);
    add_layout_rules(made);
    add_indexing_rules(made);
    add_network_rules(made);
    add_control_flow_rules(made);
    return made;
  }();
  const auto found = table.find(op_type);
  return found == table.end() ? nullptr : found->second;
}

void infer_from_schema(InferenceContext& context) {
  const Node& node = context.node;
  if (!node.subgraphs().empty()) return;
  std::vector<Type> types;
  std::vector<std::optional<Tensor>> data;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    const Facts& facts = context.input(i);
    if (node.input(i) && !facts.type.is_known()) return;
    types.push_back(facts.type);
    const bool is_read =
        facts.constant && (facts.constant->size() <= most_elements || is_list(*facts.constant));
    data.push_back(is_read ? facts.constant : std::nullopt);
  }
  auto outputs = infer_with_schema(node, types, data);
  for (std::size_t i = 0; i < std::min(outputs.size(), context.outputs.size()); ++i) {
    context.outputs[i].type = std::move(outputs[i]);
  }
}

}  // namespace detail

bool is_deterministic(const Node& node) {
  const std::string& op_type = node.op_type();
  if (op_type.starts_with("Random") || op_type == "Bernoulli" || op_type == "Multinomial")
    return false;
  if (node.is("Dropout")) {
    const Value training = node.input(2);
    const auto mode = training ? training.constant() : std::nullopt;
    const bool is_off = mode && mode->dtype() == DataType::boolean && mode->to_ints() == Ints{0};
    if (node.opset() < 7 || (training && !is_off)) return false;
  }
  if (node.opset() == 0 || node.opset() > newest_known_opset) return false;
  if (!node.is_standard() && node.domain() != "ai.onnx.ml") return false;
  if (node.graph().model().find_function(node)) return false;
  const bool is_common = node.is_standard() && detail::find_shape_rule(op_type);
  if (!is_common && !operator_revision(op_type, node.opset(), node.domain())) return false;
  return std::ranges::all_of(node.subgraphs(), [](const Graph* graph) {
    return std::ranges::all_of(graph->nodes(), is_deterministic);
  });
}

}  // namespace onnx_surgeon
