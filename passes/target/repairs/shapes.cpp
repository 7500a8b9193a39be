// Sizes and shapes, for consumers that follow them through a few operators only, or are stricter
// about them than ONNX is.

#include <algorithm>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

/// The length of a short list whose elements inference can name.
std::optional<std::int64_t> count_of_sizes(const Inference& facts, Value value) {
  const auto elements = facts.elements(value);
  if (!elements || facts.type(value).rank() != 1U) return std::nullopt;
  return std::ssize(*elements);
}

Value cut_of_list(Builder& build, Value list, std::int64_t start, std::int64_t end) {
  return build.op("Slice", {list}, {{"starts", Ints{start}}, {"ends", Ints{end}}});
}

Value joined_list(Builder& build, const std::vector<Value>& parts) {
  return parts.size() == 1 ? parts.front() : build.op("Concat", parts, {{"axis", 0}});
}

// s[[2, 3, 0]] = Concat(s[2:4], s[0:1]).
Outcome slice_gathered_sizes(const Node& node, Patch& patch) {
  const auto count = count_of_sizes(patch.facts(), node.input(0));
  const auto given = patch.facts().constant(node.input(1));
  if (!count || !given || given->dims().size() != 1 || given->size() == 0) return no_match;
  Ints indices = given->to_ints();
  for (std::int64_t& index : indices) {
    if (index < -*count || index >= *count) return decline("an index is out of range");
    if (index < 0) index += *count;
  }
  std::vector<Value> parts;
  for (std::size_t first = 0, end = 1; first < indices.size(); first = end++) {
    while (end < indices.size() && indices[end] == indices[end - 1] + 1) ++end;
    parts.push_back(cut_of_list(patch, node.input(0), indices[first], indices[end - 1] + 1));
  }
  return patch.replace(node, joined_list(patch, parts));
}

Outcome slice_split_sizes(const Node& node, Patch& patch) {
  if (!count_of_sizes(patch.facts(), node.input(0))) return no_match;
  std::vector<Value> parts;
  std::int64_t start = 0;
  for (const Value output : node.outputs()) {
    const auto sizes = patch.facts().type(output).sizes();
    if (!sizes || sizes->size() != 1) return decline("the lengths of the parts are not fixed");
    const std::int64_t end = start + sizes->front();
    parts.push_back(output.use_count() > 0 ? cut_of_list(patch, node.input(0), start, end)
                                           : Value());
    start = end;
  }
  return patch.replace(node, parts);
}

Outcome slice_sizes(const Node& node, Patch& patch) {
  return node.is("Split") ? slice_split_sizes(node, patch) : slice_gathered_sizes(node, patch);
}

// a * b = Concat([a[0] * b[0]], [a[1] * b[1]], ...).
Outcome compute_sizes_singly(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto count = count_of_sizes(facts, node.output());
  if (!(count > 0)) return no_match;
  const auto operand = [&](Value value, std::int64_t index) {
    if (facts.type(value).rank() == 0U) return value;
    const Tensor position = Tensor::of({}, Ints{count_of_sizes(facts, value) == 1 ? 0 : index});
    return folded_op(patch, facts, "Gather", {value, patch.constant(position)});
  };
  std::vector<Value> parts;
  for (std::int64_t index = 0; index < *count; ++index) {
    const Value size =
        patch.op(node.op_type(), {operand(node.input(0), index), operand(node.input(1), index)});
    parts.push_back(patch.op("Unsqueeze", {size}, {{"axes", Ints{0}}}));
  }
  return patch.replace(node, joined_list(patch, parts));
}

// Off its axis, GatherElements reads only as far as the indices reach.
Outcome trim_gathered_data(const Node& node, Patch& patch) {
  const auto& data = patch.facts().shape(node.input(0));
  const auto& indices = patch.facts().shape(node.input(1));
  if (!data || !indices || data->size() != indices->size()) return no_match;
  const auto gathered = normalize_axis(node.int_attribute("axis", 0), data->size());
  Value trimmed = node.input(0);
  for (std::size_t axis = 0; gathered && axis < data->size(); ++axis) {
    const auto reach = (*indices)[axis].size();
    if (axis == *gathered || !reach || !((*data)[axis].size() > reach)) continue;
    if (*reach > most_table_elements) return decline("the indices are too wide");
    // Not a Slice, which OpenVINO takes to be needless here and removes.
    const Value kept = patch.ints(counting(static_cast<std::size_t>(*reach)));
    trimmed = patch.op("Gather", {trimmed, kept}, {{"axis", static_cast<std::int64_t>(axis)}});
  }
  if (trimmed == node.input(0)) return no_match;
  return patch.replace(node, with_inputs(patch, node, {trimmed, node.input(1)}).output());
}

// Before opset 13 a Resize to given sizes needed empty scales, and exporters still write them.
Outcome omit_empty_scales(const Node& node, Patch& patch) {
  const auto scales = patch.facts().constant(node.input(2));
  if (!node.input(3) || !scales || scales->size() > 0) return no_match;
  if (patch.opset() < 13) return decline("its empty scales can be omitted only from opset 13 on");
  node.set_input(2, Value());
  return edited;
}

}  // namespace

void add_shapes(Repairs& repairs) {
  repairs.push_back({{"slice-sizes", {"Gather", "Split"}, slice_sizes}, "take the sizes by Slice"});
  repairs.push_back({{"single-sizes", {"Add", "Sub", "Mul", "Div"}, compute_sizes_singly},
                     "compute each size by itself"});
  repairs.push_back({{"trim-data", {"GatherElements"}, trim_gathered_data},
                     "leave out the data that the indices do not reach"});
  repairs.push_back({{"omit-scales", {"Resize"}, omit_empty_scales}, "omit the empty scales"});
}

}  // namespace onnx_surgeon::repairs
