#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/spelling.h"
#include "revisions.h"

namespace onnx_surgeon::opset {
namespace {

constexpr const char* coordinates = "coordinate_transformation_mode";

bool shrinks(double scale) { return scale < 1; }
bool grows(double scale) { return scale > 1; }
bool is_whole(double scale) { return scale >= 1 && scale == std::floor(scale); }
Tensor no_floats() { return Tensor::of(std::vector<float>{}); }

bool is_absent(const Conversion& c, std::size_t input) {
  const Value value = c.node.input(input);
  return !value || c.facts().type(value).sizes() == Ints{0};
}

void scales_to_input(Conversion& c) {
  const Attribute* scales = c.attribute("scales");
  if (!scales) c.refuse("it has no scales");
  c.set_input(1, Tensor::of(scales->as<std::vector<float>>()));
  c.drop("scales");
}

void scales_to_attribute(Conversion& c) {
  c.set({"scales", c.constant(1, "scales").values<float>()});
  c.set_input(1, Value());
}

void resize_to_upsample(Conversion& c) {
  if (std::ranges::any_of(c.constant(1, "scales").to_doubles(), shrinks)) {
    c.refuse("Upsample cannot shrink");
  }
  c.set_operator("Upsample");
}

/// Before opset 11, runtimes round a source position down when growing and up when shrinking.
/// Empty if the node may do both.
std::string old_rounding(const Conversion& c) {
  if (c.source() < 10) return "floor";
  const auto known = c.facts().constant(c.node.input(1));
  if (!known) return "";
  const std::vector<double> scales = known->to_doubles();
  const auto rounds_up = [](double scale) { return shrinks(scale) && !is_whole(1 / scale); };
  if (std::ranges::none_of(scales, rounds_up)) return "floor";
  return std::ranges::any_of(scales, grows) ? "" : "ceil";
}

/// A Resize of its own takes the axes that shrink, and the node keeps those that grow.
void shrink_first(Conversion& c) {
  Builder build = Builder::before(c.node);
  const Value scales = c.node.input(1);
  const Value one = build.scalar(1, DataType::float32);
  const Value no_region = c.target() < 13 ? build.constant(no_floats()) : Value();
  c.set_input(
      0, c.op("Resize", {c.node.input(0), no_region, c.op("Min", {scales, one})},
              {{coordinates, std::string("asymmetric")}, {"nearest_mode", std::string("ceil")}}));
  c.set_input(1, c.op("Max", {scales, one}));
}

void spell_out_old_resize(Conversion& c) {
  const std::string mode = c.text("mode", "nearest");
  if (mode == "nearest") {
    const std::string rounding = old_rounding(c);
    if (rounding.empty()) shrink_first(c);
    c.set({"nearest_mode", rounding.empty() ? "floor" : rounding});
  }
  if (mode == "bilinear") c.set({"mode", "linear"});
  c.set({coordinates, "asymmetric"});
  c.set_input(2, c.node.input(1));
  c.set_input(1, no_floats());
}

void sizes_to_scales(Conversion& c) {
  std::vector<float> scales;
  const auto sizes = c.facts().elements(c.node.input(3));
  const auto& shape = c.facts().shape(c.node.input(0));
  if (!sizes || !shape || sizes->size() != shape->size()) c.refuse("it takes no sizes there");
  for (std::size_t axis = 0; axis < shape->size(); ++axis) {
    const auto from = static_cast<double>((*shape)[axis].size().value_or(0));
    const auto to = static_cast<double>((*sizes)[axis].size().value_or(0));
    const bool stays = (*sizes)[axis] == (*shape)[axis];
    if (!stays && (from == 0 || to == 0 || static_cast<float>(to / from) * from != to)) {
      c.refuse("it takes no sizes there, and no scale gives exactly these");
    }
    scales.push_back(stays ? 1 : static_cast<float>(to / from));
  }
  c.set_input(2, Tensor::of(scales));
  c.set_input(3, Value());
}

bool samples_as_old_resize(const Conversion& c) {
  const std::string mode = c.text("mode", "nearest");
  const std::string origin = c.text(coordinates, "half_pixel");
  if (mode != "nearest") return mode == "linear" && origin == "asymmetric";

  const std::string rounding = c.text("nearest_mode", "round_prefer_floor");
  const std::vector<double> scales = c.constant(2, "scales").to_doubles();
  if (origin == "asymmetric") {
    return (rounding == "floor" && std::ranges::none_of(scales, shrinks)) ||
           (rounding == "ceil" && std::ranges::none_of(scales, grows));
  }
  // Whole scales repeat each pixel, whether positions are measured from corners or centres.
  return (origin == "half_pixel" || origin == "pytorch_half_pixel") &&
         rounding.starts_with("round_") && std::ranges::all_of(scales, is_whole);
}

void to_old_resize(Conversion& c) {
  if (!is_absent(c, 3)) sizes_to_scales(c);
  if (!samples_as_old_resize(c)) {
    c.refuse(fmt::format("it cannot sample in mode {} with {} coordinates there",
                         quote(c.text("mode", "nearest")),
                         quote(c.text(coordinates, "half_pixel"))));
  }
  for (const char* name :
       {coordinates, "nearest_mode", "cubic_coeff_a", "exclude_outside", "extrapolation_value"}) {
    c.drop(name);
  }
  c.set_input(1, c.node.input(2));
  c.set_input(2, Value());
  c.set_input(3, Value());
}

void refuse_coordinates(const Conversion& c, std::string_view mode) {
  if (c.text(coordinates, "") == mode) c.refuse(fmt::format("it has no mode '{}' there", mode));
}

void omit_empty_inputs(Conversion& c) {
  refuse_coordinates(c, "tf_half_pixel_for_nn");
  for (const std::size_t input : {1, 2}) {
    if (is_absent(c, input)) c.set_input(input, Value());
  }
}

void fill_omitted_inputs(Conversion& c) {
  for (const std::size_t input : {1, 2}) {
    if (!c.node.input(input)) c.set_input(input, no_floats());
  }
}

void resize_every_axis(Conversion& c) {
  if (!c.attribute("axes")) return;
  if (c.text(coordinates, "") == "tf_crop_and_resize") c.refuse("it cannot crop some axes there");
  const Ints axes = *c.node.ints_attribute("axes");
  const bool by_size = !is_absent(c, 3);
  const std::size_t input = by_size ? 3 : 2;
  const Tensor given = c.constant(input, by_size ? "sizes" : "scales");
  const std::vector<double> numbers = given.to_doubles();

  std::vector<double> all(c.rank(), 1);
  for (std::size_t axis = 0; by_size && axis < all.size(); ++axis) {
    all[axis] = static_cast<double>(c.size(static_cast<std::int64_t>(axis)).value_or(-1));
  }
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = c.axis(axes[index]);
    if (axis >= all.size() || index >= numbers.size()) c.refuse("its axes do not fit its inputs");
    all[axis] = numbers[index];
  }
  if (std::ranges::count(all, -1) > 0) c.refuse("the sizes of its other axes are not fixed");
  c.set_input(input, Tensor::of_doubles(given.dtype(), {std::ssize(all)}, all));
  c.set_input(1, Value());
  c.drop("axes");
}

void require_old_roi_align(Conversion& c) {
  if (c.text(coordinates, "half_pixel") == "half_pixel") c.refuse("it has no 'half_pixel' there");
  c.drop(coordinates);
}

void shorten_grid_mode(Conversion& c) {
  const std::string mode = c.text("mode", "");
  if (mode.starts_with("bi")) c.set({"mode", mode.substr(2)});
}

void lengthen_grid_mode(Conversion& c) {
  if (c.rank() != 4) c.refuse("it samples only images there");
  const std::string mode = c.text("mode", "");
  if (mode == "linear" || mode == "cubic") c.set({"mode", "bi" + mode});
}

}  // namespace

std::vector<Revision> sampling_revisions() {
  return {
      {{"Upsample"}, 9, scales_to_input, scales_to_attribute},
      {{"Upsample"}, 10, [](Conversion& c) { c.set_operator("Resize"); }},
      {{"Resize"}, 10, nullptr, resize_to_upsample},
      {{"Resize"}, 11, spell_out_old_resize, to_old_resize},
      {{"Resize"}, 13, omit_empty_inputs, fill_omitted_inputs},
      {{"Resize"}, 18, nullptr, resize_every_axis},
      {{"Resize"},
       19,
       nullptr,
       [](Conversion& c) { refuse_coordinates(c, "half_pixel_symmetric"); }},
      {{"RoiAlign"},
       16,
       [](Conversion& c) { c.set({coordinates, "output_half_pixel"}); },
       require_old_roi_align},
      {{"GridSample"}, 20, shorten_grid_mode, lengthen_grid_mode},
  };
}

}  // namespace onnx_surgeon::opset
