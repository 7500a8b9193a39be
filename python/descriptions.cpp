// What a model's image inputs take, and what its boxes mean.

#include "onnx_surgeon/descriptions.h"

#include <nanobind/stl/array.h>

#include "bindings.h"

namespace onnx_surgeon::python {
namespace {

using Edges = std::array<std::int64_t, 4>;

void bind_input_description(nb::module_& module) {
  nb::enum_<PixelLayout>(module, "PixelLayout", "[B,C,H,W], [B,H,W,C], [B,1,H,3W] or [B,1.5H,W].")
      .value("planar", PixelLayout::planar)
      .value("interleaved", PixelLayout::interleaved)
      .value("packed", PixelLayout::packed)
      .value("nv12", PixelLayout::nv12)
      .value("i420", PixelLayout::i420);
  nb::enum_<ChannelOrder>(module, "ChannelOrder")
      .value("rgb", ChannelOrder::rgb)
      .value("bgr", ChannelOrder::bgr)
      .value("grey", ChannelOrder::grey);
  nb::enum_<Fit>(module, "Fit", "How a frame of any proportions is brought to the network's size.")
      .value("stretch", Fit::stretch)
      .value("letterbox", Fit::letterbox)
      .value("letterbox_corner", Fit::letterbox_corner)
      .value("center_crop", Fit::center_crop);
  nb::enum_<Filter>(module, "Filter", "OpenCV's filters, and Pillow's, which antialias.")
      .value("linear", Filter::linear)
      .value("cubic", Filter::cubic)
      .value("pillow_linear", Filter::pillow_linear)
      .value("pillow_cubic", Filter::pillow_cubic);
  nb::enum_<Rounding>(module, "Rounding")
      .value("nearest", Rounding::nearest)
      .value("down", Rounding::down);

  using Floats = std::vector<float>;
  using Size = std::optional<ImageSize>;
  using Side = std::optional<std::int64_t>;
  nb::class_<InputDescription>(module, "InputDescription",
                               "The frame that a uint8 input takes, and what the model does to it.")
      .def(
          "__init__",
          [](InputDescription* self, PixelLayout layout, ChannelOrder channels,
             const std::optional<Edges>& crop, Size resize, Floats mean, Floats deviation,
             std::optional<Fit> fit, Size frame_size, std::optional<ChannelOrder> network_channels,
             Filter filter, Floats pad, Side short_side, Side long_side, Size scaled_size,
             std::int64_t multiple, std::optional<Rounding> size_rounding,
             Rounding margin_rounding) {
            std::optional<CropBox> box;
            if (crop) box = {(*crop)[0], (*crop)[1], (*crop)[2], (*crop)[3]};
            new (self) InputDescription{.layout = layout,
                                        .channels = channels,
                                        .crop = box,
                                        .resize = resize,
                                        .mean = std::move(mean),
                                        .deviation = std::move(deviation),
                                        .fit = fit,
                                        .frame_size = frame_size,
                                        .network_channels = network_channels,
                                        .filter = filter,
                                        .pad = std::move(pad),
                                        .short_side = short_side,
                                        .long_side = long_side,
                                        .scaled_size = scaled_size,
                                        .multiple = multiple,
                                        .size_rounding = size_rounding,
                                        .margin_rounding = margin_rounding};
          },
          "layout"_a, "channels"_a, nb::kw_only(), "crop"_a = nb::none(), "resize"_a = nb::none(),
          "mean"_a = nb::tuple(), "std"_a = nb::tuple(), "fit"_a = nb::none(),
          "frame_size"_a = nb::none(), "network_channels"_a = nb::none(),
          "filter"_a = Filter::linear, "pad"_a = nb::tuple(), "short_side"_a = nb::none(),
          "long_side"_a = nb::none(), "scaled_size"_a = nb::none(), "multiple"_a = 1,
          "size_rounding"_a = nb::none(), "margin_rounding"_a = Rounding::down)
      .def_ro("layout", &InputDescription::layout)
      .def_ro("channels", &InputDescription::channels, "The frame's order.")
      .def_prop_ro(
          "crop",
          [](const InputDescription& frame) -> std::optional<Edges> {
            if (!frame.crop) return std::nullopt;
            return Edges{frame.crop->left, frame.crop->top, frame.crop->width, frame.crop->height};
          },
          "Left, top, width and height.")
      .def_ro("resize", &InputDescription::resize, "The network's height and width.")
      .def_ro("mean", &InputDescription::mean,
              "In the order of network_channels, or else the frame's.")
      .def_ro("std", &InputDescription::deviation)
      .def_ro("fit", &InputDescription::fit)
      .def_ro("frame_size", &InputDescription::frame_size)
      .def_ro("network_channels", &InputDescription::network_channels)
      .def_ro("filter", &InputDescription::filter)
      .def_ro("pad", &InputDescription::pad)
      .def_ro("short_side", &InputDescription::short_side)
      .def_ro("long_side", &InputDescription::long_side)
      .def_ro("scaled_size", &InputDescription::scaled_size)
      .def_ro("multiple", &InputDescription::multiple)
      .def_ro("size_rounding", &InputDescription::size_rounding)
      .def_ro("margin_rounding", &InputDescription::margin_rounding);
}

}  // namespace

void bind_descriptions(nb::module_& module) {
  bind_input_description(module);
  module.def("describe_input", describe_input, "input"_a,
             "What the model has recorded, or else what a plugin says of its own node.");
  module.def("record_input", record_input, "input"_a, "description"_a,
             "Records in the model's metadata what frame an input takes.");

  nb::enum_<BoxUnits>(module, "BoxUnits",
                      "Of the image that the network sees, or pixels of the frame.")
      .value("unknown", BoxUnits::unknown)
      .value("pixels", BoxUnits::pixels)
      .value("fractions", BoxUnits::fractions)
      .value("frame", BoxUnits::frame);
  nb::enum_<RowContent>(module, "RowContent", "What a detector's output has for each row.")
      .value("corners", RowContent::corners)
      .value("rotated", RowContent::rotated)
      .value("keypoints", RowContent::keypoints)
      .value("soft_masks", RowContent::soft_masks)
      .value("full_masks", RowContent::full_masks);
  nb::class_<BoxDescription>(module, "BoxDescription", "What an output of boxes means.")
      .def(nb::init<BoxUnits, std::string, RowContent>(), "units"_a, "divided_by"_a = "",
           "holds"_a = RowContent::corners)
      .def_ro("holds", &BoxDescription::holds)
      .def_ro("units", &BoxDescription::units)
      .def_ro("divided_by", &BoxDescription::divided_by, "An input with factors for y and x.");
  module.def("describe_boxes", describe_boxes, "output"_a,
             "What the model has recorded, or else what a plugin says of its own node.");
  module.def("record_boxes", record_boxes, "output"_a, "description"_a,
             "Records in the model's metadata what an output of boxes means.");
}

}  // namespace onnx_surgeon::python
