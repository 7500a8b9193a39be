#include <numeric>

#include "revisions.h"

namespace onnx_surgeon::opset {
namespace {

/// Lines the second operand up with the first from `axis` on, by giving it trailing axes.
void align_operand(Conversion& c, std::size_t axis) {
  const std::size_t rank = c.rank(1);
  if (rank == 0 || axis + rank >= c.rank(0)) return;
  Ints axes(c.rank(0) - axis - rank);
  std::iota(axes.begin(), axes.end(), static_cast<std::int64_t>(rank));
  c.set_input(1, c.op("Unsqueeze", {c.node.input(1)}, {{"axes", axes}}));
}

void to_numpy_broadcast(Conversion& c) {
  if (c.integer("broadcast", 0) != 0 && c.attribute("axis")) {
    align_operand(c, c.axis(c.integer("axis", 0)));
  }
  c.drop("broadcast");
  c.drop("axis");
}

void align_slope_with_channels(Conversion& c) {
  if (c.rank(1) == 1) align_operand(c, 1);
}

void upsample_by_list(Conversion& c) {
  if (!c.attribute("height_scale") || !c.attribute("width_scale")) c.refuse("it lacks a scale");
  c.set({"scales", std::vector<float>{1, 1, c.node.float_attribute("height_scale", 1),
                                      c.node.float_attribute("width_scale", 1)}});
  c.drop("height_scale");
  c.drop("width_scale");
  if (c.text("mode", "nearest") == "bilinear") c.set({"mode", "linear"});
}

void pin_selu_defaults(Conversion& c) {
  if (!c.node.attribute("alpha")) c.set({"alpha", 1.6732F});
  if (!c.node.attribute("gamma")) c.set({"gamma", 1.0507F});
}

void pin_concat_axis(Conversion& c) { c.set({"axis", c.integer("axis", 1)}); }

void refuse_draft(Conversion& c) { c.refuse("its first definition was never exact"); }

}  // namespace

std::vector<Revision> legacy_revisions() {
  return {
      {{"Pad", "LpPool", "GlobalLpPool"}, 2, refuse_draft},
      {{"Split"}, 2, [](Conversion& c) { c.list_to_attribute(1, "split"); }},
      {{"Concat"}, 4, pin_concat_axis},
      {{"Cast", "Tile"}, 6, refuse_draft},
      {{"Selu"}, 6, pin_selu_defaults},
      {{"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Greater", "Less"},
       7,
       to_numpy_broadcast},
      {{"Gemm"}, 7, [](Conversion& c) { c.drop("broadcast"); }},
      {{"BatchNormalization", "Dropout"}, 7, [](Conversion& c) { c.drop("is_test"); }},
      {{"RNN", "GRU", "LSTM"}, 7, [](Conversion& c) { c.drop("output_sequence"); }},
      {{"PRelu"}, 7, align_slope_with_channels},
      {{"Upsample"}, 7, upsample_by_list},
  };
}

}  // namespace onnx_surgeon::opset
