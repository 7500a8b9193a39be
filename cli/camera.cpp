#include "camera.h"

#include <algorithm>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::cli {
namespace {

// Padded with zeros to `size`, as flags and fields that are left out are off.
Ints constant_ints(const Value& value, std::size_t size) {
  std::optional<Tensor> known;
  if (value) known = value.producer() ? value.constant() : value.initializer();
  Ints ints = known && known->is_plain() ? known->cast(DataType::int64).to_ints() : Ints{};
  ints.resize(size);
  return ints;
}

Camera camera_of_node(const Node& preproc) {
  const Ints resize = constant_ints(preproc.input(7), 4);
  const Ints crop = constant_ints(preproc.input(8), 4);
  const Ints control = constant_ints(preproc.input(9), 5);
  Camera camera{.packed = control[3] != 0, .bgr = control[0] != 0};
  if (control[4] != 0 && crop[2] > 0 && crop[3] > 0) {
    camera.crop = {crop[0], crop[1], crop[2], crop[3]};
  }
  if (resize[2] > 0 && resize[3] > 0) camera.target = {resize[2], resize[3]};
  return camera;
}

// The one node that reads the elements, and not just the shape.
std::optional<Node> next_stage(const Value& value) {
  std::vector<Use> uses = value.uses();
  std::erase_if(uses, [](const Use& use) { return use.node.is("Shape"); });
  return uses.size() == 1 && uses[0].index == 0 ? std::optional(uses[0].node) : std::nullopt;
}

bool read_crop(const Node& slice, const Inference& facts, Camera& camera) {
  const Ints starts = facts.ints(slice, "starts").value_or(Ints{});
  const Ints ends = facts.ints(slice, "ends").value_or(Ints{});
  const Ints steps = facts.ints(slice, "steps").value_or(Ints{0});
  if (facts.ints(slice, "axes") != Ints{2, 3} || starts.size() != 2 || ends.size() != 2 ||
      !(steps.empty() || steps == Ints{1, 1}) || camera.target || camera.crop) {
    return false;
  }
  const auto is_size = [](std::int64_t bound) { return bound >= 0 && bound < INT32_MAX; };
  if (!std::ranges::all_of(starts, is_size) || !std::ranges::all_of(ends, is_size)) return false;
  camera.crop = {starts[1], starts[0], ends[1] - starts[1], ends[0] - starts[0]};
  return true;
}

// Returns whether the node is still part of the preprocessing.
bool read_stage(const Node& node, const Inference& facts, Camera& camera) {
  const Shape shape = facts.shape(node.output()).value_or(Shape{});
  if (node.is("Squeeze")) return true;
  if (shape.size() != 4) return false;
  if (node.is("Slice")) return read_crop(node, facts, camera);
  if (node.is("Reshape")) return camera.packed = shape[3] == Dim(3);
  if (node.is("Gather")) {
    return camera.bgr = constant_ints(node.input(1), 3) == Ints{2, 1, 0};
  }
  if (node.is("Resize") && shape[2].size() && shape[3].size()) {
    camera.target = {*shape[2].size(), *shape[3].size()};
    return true;
  }
  return std::ranges::any_of(
      std::array{"Cast", "Transpose", "Identity", "Add", "Sub", "Mul", "Div"},
      [&](const char* op_type) { return node.is(op_type); });
}

}  // namespace

Camera camera_of(const Value& input) {
  for (const Use& use : input.uses()) {
    if (use.node.op_type() == "PreProc" && use.index == 0) return camera_of_node(use.node);
  }
  Camera camera;
  if (input.dtype() != DataType::uint8) return camera;
  const Inference facts(input.graph().model());
  auto stage = next_stage(input);
  while (stage && read_stage(*stage, facts, camera)) stage = next_stage(stage->output());
  return camera;
}

}  // namespace onnx_surgeon::cli
