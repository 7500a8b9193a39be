// LayerNormalization and GroupNormalization in primitives.

#include "onnx_surgeon/normalization.h"

#include "onnx_surgeon/toolkit.h"
#include "write_out.h"

namespace onnx_surgeon::opset {
namespace {

std::optional<std::vector<Value>> layer_normalization(const Node& node, const Type& type,
                                                      Builder& build) {
  const std::int64_t axis = node.int_attribute("axis", -1);
  if (!normalize_axis(axis, type.rank().value_or(axis == -1 ? 1 : 0))) return std::nullopt;
  const std::int64_t count = axis < 0 ? -axis : static_cast<std::int64_t>(*type.rank()) - axis;
  const Standardized x = standardize(
      build, {node.input(0), type.dtype(), count, node.float_attribute("epsilon", 1e-5F)});
  std::vector<Value> results(node.output_count());
  const Attribute stash("to", node.int_attribute("stash_type", 1));
  if (node.output(1)) results[1] = build.op("Cast", {x.mean}, {stash});
  if (node.output(2))
    results[2] = build.op("Cast", {build.op("Reciprocal", {x.deviation})}, {stash});
  results[0] = build.op("Mul", {x.result, node.input(1)});
  if (node.input(2)) results[0] = build.op("Add", {results[0], node.input(2)});
  return results;
}

std::optional<std::vector<Value>> group_normalization(const Node& node, const Type& type,
                                                      Builder& build) {
  const std::int64_t groups = node.int_attribute("num_groups", 0);
  const auto channels = type.rank() >= 3U ? (*type.shape())[1].size() : std::nullopt;
  if (!(channels > 0) || groups < 1 || *channels % groups != 0 || !node.input(2))
    return std::nullopt;
  const Value x = node.input(0);
  const Value grouping =
      build.op("Concat",
               {build.op("Shape", {x}, {{"end", 1}}), build.ints({groups, *channels / groups}),
                build.op("Shape", {x}, {{"start", 2}})},
               {{"axis", 0}});
  const Standardized grouped =
      standardize(build, {build.op("Reshape", {x, grouping}), type.dtype(),
                          std::ssize(*type.shape()) - 1, node.float_attribute("epsilon", 1e-5F)});
  Ints by_channel(*type.rank() - 1, 1);
  by_channel[0] = *channels;
  const auto lined_up = [&](std::size_t input) {
    return build.op("Reshape", {node.input(input), build.ints(by_channel)});
  };
  const Value whole = build.op("Reshape", {grouped.result, build.op("Shape", {x})});
  return std::vector{build.op("Add", {build.op("Mul", {whole, lined_up(1)}), lined_up(2)})};
}

}  // namespace

std::optional<std::vector<Value>> write_out_normalization(const Node& node, const Inference& facts,
                                                          Builder& build) {
  const Type& type = facts.type(node.input(0));
  if (!is_floating(type.dtype()) || !node.input(1) || !node.output() ||
      node.has_attribute_references()) {
    return std::nullopt;
  }
  if (node.is("LayerNormalization")) return layer_normalization(node, type, build);
  // Before opset 21, the scale and bias are for groups and not for channels.
  if (node.is("GroupNormalization") && node.opset() >= 21)
    return group_normalization(node, type, build);
  return std::nullopt;
}

}  // namespace onnx_surgeon::opset
