#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "onnx_surgeon/toolkit.h"
#include "proof.h"

namespace onnx_surgeon::resizing {
namespace {

/// Larger constants are not searched for repeats.
constexpr std::size_t max_repeated_bytes = std::size_t{1} << 26U;

void replace_input(const Node& node, std::size_t input, Value value) {
  const Value old = node.input(input);
  node.set_input(input, value);
  erase_unused({old});
}

/// The size of `value` along `axis`, as a list of one.
Value size_along(Builder& build, Value value, std::size_t axis) {
  return build.op("Gather",
                  {build.op("Shape", {value}), build.ints({static_cast<std::int64_t>(axis)})});
}

/// `list` with `element`, a list of one, in place of number `index`.
Value with_element(Builder& build, Value list, std::size_t index, Value element) {
  const auto at = static_cast<std::int64_t>(index);
  std::vector<Value> parts;
  if (const auto constant = list.constant()) {
    Ints numbers = constant->to_ints();
    const auto like_list = [&](const Ints& part) {
      return build.constant(Tensor::of(part).cast(constant->dtype()));
    };
    if (const auto known = element.constant()) {
      numbers.at(index) = known->to_ints().at(0);
      erase_unused({element});
      return like_list(numbers);
    }
    if (at > 0) parts.push_back(like_list(Ints(numbers.begin(), numbers.begin() + at)));
    parts.push_back(element);
    if (index + 1 < numbers.size())
      parts.push_back(like_list(Ints(numbers.begin() + at + 1, numbers.end())));
  } else {
    const auto slice = [&](std::int64_t start, std::int64_t end) {
      return build.op("Slice", {list}, {{"starts", Ints{start}}, {"ends", Ints{end}}});
    };
    if (at > 0) parts.push_back(slice(0, at));
    parts.push_back(element);
    parts.push_back(slice(at + 1, std::numeric_limits<std::int32_t>::max()));
  }
  return build.op("Concat", parts, {{"axis", 0}});
}

/// The first slice along `axis`, if all the others equal it.
std::optional<Tensor> repeated_slice(const Tensor& tensor, std::size_t axis) {
  if (!tensor.is_plain() || tensor.size() == 0 || tensor.byte_size() > max_repeated_bytes)
    return {};
  Ints dims = tensor.dims();
  const auto count = static_cast<std::size_t>(std::exchange(dims[axis], 1));
  std::size_t run = bit_width(tensor.dtype()) / 8;
  for (std::size_t inner = axis; inner < dims.size(); ++inner)
    run *= static_cast<std::size_t>(dims[inner]);
  const auto bytes = tensor.bytes();
  std::vector<std::byte> kept;
  for (std::size_t start = 0; start < bytes.size(); start += run * count) {
    const auto first = bytes.subspan(start, run);
    for (std::size_t copy = 1; copy < count; ++copy) {
      if (!std::ranges::equal(first, bytes.subspan(start + (copy * run), run))) return {};
    }
    kept.insert(kept.end(), first.begin(), first.end());
  }
  return Tensor(tensor.dtype(), dims, std::move(kept));
}

/// Whether `value` is made by repeating something along `axis`.
bool is_broadcast_along(const NodeProof& step, Value value, std::size_t axis) {
  if (value.producer_if("ConstantOfShape")) return true;
  const auto expand = value.producer_if("Expand");
  if (!expand) return false;
  const Shape& source = step.shape(expand->input(0));
  const std::size_t added = step.shape(value).size() - source.size();
  return axis < added || source[axis - added].size() == 1;
}

/// The size that the batch axis of `value` will have, if that is a number.
std::optional<std::int64_t> new_size_of(const NodeProof& step, Value value) {
  const auto old = step.shape(value).at(step.proof.layout(value)->axis).size();
  const auto batch = step.proof.batch.size.size();
  if (!old || !batch) return std::nullopt;
  return *old / step.proof.batch.old_size * *batch;
}

}  // namespace

void NodeProof::mixes(std::string how) { throw Unproved{std::move(how), true}; }
void NodeProof::gives_up(std::string why) { throw Unproved{std::move(why), false}; }

void NodeProof::require_fixed(std::size_t input) const {
  const Value value = node.input(input);
  if (!proof.layout(value) && !proof.growth(value)) return;
  gives_up(fmt::format("input {} depends on the batch", quote(value.name())));
}

void NodeProof::require_fixed_from(std::size_t first) const {
  for (std::size_t input = first; input < node.input_count(); ++input) require_fixed(input);
}

void NodeProof::require_axis(const BatchAxis& layout, std::size_t axis) const {
  if (layout.axis == axis) return;
  mixes(fmt::format("it wants the batch on axis {}, and gets it on axis {}", axis, layout.axis));
}

BatchAxis NodeProof::data() const {
  for (std::size_t input = 1; input < node.input_count(); ++input) {
    if (layout(input)) require_fixed(input);
  }
  if (!layout(0)) gives_up("it computes with the batch size");
  return *layout(0);
}

const Shape& NodeProof::shape(Value value) const {
  if (!value) gives_up("it lacks an input");
  const auto& known = facts.shape(value);
  if (!known) gives_up(fmt::format("the rank of {} is not known", quote(value.name())));
  const auto held = proof.layout(value);
  if (held && held->axis >= known->size()) gives_up(quote(value.name()) + " has too few axes");
  return *known;
}

std::size_t NodeProof::axis(std::int64_t axis) const {
  if (axis >= 0) return static_cast<std::size_t>(axis);
  const auto index = normalize_axis(axis, rank());
  if (!index) gives_up(fmt::format("axis {} is out of range", axis));
  return *index;
}

Ints NodeProof::ints(std::string_view name) const {
  const auto list = facts.ints(node, name);
  if (!list) gives_up(fmt::format("its {} are not constant", name));
  return *list;
}

Ints NodeProof::growth(std::size_t input, std::size_t count) const {
  if (layout(input)) require_fixed(input);
  const Ints* known = proof.growth(node.input(input));
  if (!known) return Ints(count, fixed);
  const auto outgrows = [](std::int64_t growth) { return growth > proportional; };
  if (known->size() != count || std::ranges::any_of(*known, outgrows)) {
    gives_up(quote(node.input(input).name()) + " is not simply proportional to the batch size");
  }
  return *known;
}

void NodeProof::result(const BatchAxis& layout) const {
  for (const Value output : node.outputs()) proof.set(output, layout);
}

void NodeProof::narrow(std::size_t input, std::size_t axis) const {
  require_fixed(input);
  const Value value = node.input(input);
  if (axis >= shape(value).size()) gives_up(quote(value.name()) + " has too few axes");
  const auto size = shape(value)[axis].size();
  if (size == 1) return;
  const auto constant = facts.constant(value);
  if (const auto slice = constant ? repeated_slice(*constant, axis) : std::nullopt) {
    return proof.edit([reader = node, input, slice = *slice, name = value.name()] {
      replace_input(reader, input, Builder::before(reader).constant(slice, name));
    });
  }
  if (!is_broadcast_along(*this, value, axis)) {
    gives_up(fmt::format("{} has its own entries along the batch axis", quote(value.name())));
  }
  proof.edit([reader = node, input, axis] {
    const Attributes first{
        {"starts", Ints{0}}, {"ends", Ints{1}}, {"axes", Ints{static_cast<std::int64_t>(axis)}}};
    reader.set_input(input, Builder::before(reader).op("Slice", {reader.input(input)}, first));
  });
}

void NodeProof::spread(std::size_t input, std::size_t axis, Value like) const {
  narrow(input, axis);
  if (node.opset() < 8)
    gives_up("it would need Expand (" + spell_pass("set-opset", "8") + " provides it)");
  proof.edit([reader = node, input, axis, like, rank = rank(input),
              like_axis = proof.layout(like)->axis, size = new_size_of(*this, like)] {
    Builder build = Builder::before(reader);
    const Value ones = build.ints(Ints(rank, 1));
    const Value count = size ? build.ints({*size}) : size_along(build, like, like_axis);
    const Value shape = with_element(build, ones, axis, count);
    reader.set_input(input, build.op("Expand", {reader.input(input), shape}));
    erase_unused({ones});
  });
}

void NodeProof::set_element(std::size_t input, std::size_t index, std::int64_t number) const {
  proof.edit([reader = node, input, index, number] {
    Builder build = Builder::before(reader);
    replace_input(reader, input,
                  with_element(build, reader.input(input), index, build.ints({number})));
  });
}

void NodeProof::set_element(std::size_t input, std::size_t index, Value like) const {
  if (const auto size = new_size_of(*this, like)) return set_element(input, index, *size);
  proof.edit([reader = node, input, index, like, axis = proof.layout(like)->axis] {
    Builder build = Builder::before(reader);
    const Value size = size_along(build, like, axis);
    replace_input(reader, input, with_element(build, reader.input(input), index, size));
  });
}

}  // namespace onnx_surgeon::resizing
