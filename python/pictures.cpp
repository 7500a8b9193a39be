// Images, which are uint8 arrays [H,W,3] in RGB; feeding them to models; and detections.

#include "onnx_surgeon/pictures.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include "bindings.h"

namespace onnx_surgeon::python {
namespace {

using Numbers = std::variant<double, std::vector<double>>;

Image to_image(const ArrayLike& array) {
  const Tensor tensor = to_tensor(array);
  if (tensor.dtype() != DataType::uint8 || tensor.rank() != 3 || tensor.dims()[2] != 3) {
    throw Error(ErrorCode::shape_mismatch,
                "an image is uint8[H,W,3], not " + to_string(tensor.type()));
  }
  Image image(static_cast<std::size_t>(tensor.dims()[1]),
              static_cast<std::size_t>(tensor.dims()[0]));
  tensor.read(0, std::as_writable_bytes(std::span(image.at(0, 0), tensor.size())));
  return image;
}

Array array_of(const Image& image) {
  const auto bytes = std::as_bytes(std::span(image.at(0, 0), image.width() * image.height() * 3));
  const Ints dims{static_cast<std::int64_t>(image.height()),
                  static_cast<std::int64_t>(image.width()), 3};
  return to_array({DataType::uint8, dims, {bytes.begin(), bytes.end()}});
}

std::vector<double> list_of(const Numbers& numbers) {
  const auto* one = std::get_if<double>(&numbers);
  return one ? std::vector{*one} : std::get<std::vector<double>>(numbers);
}

std::optional<ChannelOrder> order_named(const std::optional<std::string>& word) {
  if (!word) return std::nullopt;
  if (word == "rgb") return ChannelOrder::rgb;
  if (word == "bgr") return ChannelOrder::bgr;
  if (word == "grey") return ChannelOrder::grey;
  throw Error(ErrorCode::invalid_argument, "channels= is rgb, bgr or grey, not " + quote(*word));
}

void bind_images(nb::module_& module) {
  module.def(
      "load_image", [](const std::filesystem::path& path) { return array_of(load_image(path)); },
      "path"_a, "A PNG or a JPEG, upright, as uint8 [H,W,3] in RGB.");
  module.def(
      "save_png",
      [](const ArrayLike& image, const std::filesystem::path& path) {
        save_png(to_image(image), path);
      },
      "image"_a, "path"_a, "Writes uint8 [H,W,3] in RGB.");

  nb::class_<FedImage>(module, "FedImage", "An image as an input takes it.")
      .def_ro("tensor", &FedImage::tensor)
      .def_ro("summary", &FedImage::summary)
      .def_ro("warnings", &FedImage::warnings)
      .def_ro("region", &FedImage::region, "The left, top, width and height that the network sees.")
      .def_ro("network_size", &FedImage::network_size, "The width and height at which it does.")
      .def_ro("frame_region", &FedImage::frame_region, "The same as `region`, for the whole frame.")
      .def_ro("frame_size", &FedImage::frame_size, "The frame's width and height.")
      .def_ro("image_size", &FedImage::image_size, "The image's own.");
  module.def(
      "feed_image",
      [](const ArrayLike& image, const Value& input, const Numbers& mean, const Numbers& deviation,
         const std::optional<std::string>& channels) {
        return feed_image(to_image(image), input,
                          {list_of(mean), list_of(deviation), order_named(channels)});
      },
      "image"_a, "input"_a, nb::kw_only(), "mean"_a = nb::tuple(), "std"_a = nb::tuple(),
      "channels"_a = nb::none(),
      "Lays an RGB image out as the model has recorded. A float input gets (pixel - mean) / std. "
      "`channels` is rgb, bgr or grey.");
}

void bind_detections(nb::module_& module) {
  module.def(
      "class_names", [](const Model& model) { return class_names(model.metadata()); }, "model"_a,
      "Those in the model's metadata.");
  module.def("load_class_names", load_class_names, "path"_a, "From YAML, JSON, or one a line.");

  nb::class_<Keypoint>(module, "Keypoint", "A point in the image's own pixels.")
      .def(nb::init<double, double, double>(), "x"_a, "y"_a, "score"_a = 1.0)
      .def_ro("x", &Keypoint::x)
      .def_ro("y", &Keypoint::y)
      .def_ro("score", &Keypoint::score);
  nb::class_<Mask>(module, "Mask", "An object's outline, in the image's own pixels.")
      .def_ro("region", &Mask::region, "The left, top, width and height within which it lies.")
      .def("covers", &Mask::covers, "x"_a, "y"_a)
      .def(
          "pixels",
          [](const Mask& mask, std::size_t width, std::size_t height) {
            return to_array(mask.pixels(width, height));
          },
          nb::kw_only(), "width"_a, "height"_a,
          "uint8 [height,width], with 1 in each pixel that it covers.");
  nb::class_<Detection>(module, "Detection", "One object.")
      .def(nb::init<std::array<double, 4>, double, std::int64_t, std::string,
                    decltype(Detection::corners), std::vector<Keypoint>, std::optional<Mask>>(),
           "box"_a, "score"_a, "category"_a, "name"_a = "", "corners"_a = nb::none(),
           "keypoints"_a = nb::tuple(), "mask"_a = nb::none())
      .def_ro("box", &Detection::box, "Left, top, right and bottom, in the image's own pixels.")
      .def_ro("score", &Detection::score)
      .def_ro("category", &Detection::category)
      .def_ro("name", &Detection::name)
      .def_ro("corners", &Detection::corners, "The x and y of a rotated box's four corners.")
      .def_ro("keypoints", &Detection::keypoints)
      .def_ro("mask", &Detection::mask);
  nb::class_<Detections>(module, "Detections", "What a detector found, the best first.")
      .def_ro("found", &Detections::found)
      .def_ro("warnings", &Detections::warnings);
  module.def(
      "read_detections",
      [](const Model& model, const FedImage& fed, const Named<ArrayLike>& inputs,
         const Named<ArrayLike>& outputs, const ClassNames& names) {
        return read_detections(model, fed, to_tensors(inputs), to_tensors(outputs), names);
      },
      "model"_a, "fed"_a, "inputs"_a, "outputs"_a, "names"_a = nb::dict(),
      "The first image's detections in one run of the model, mapped back onto the image.");
  module.def(
      "draw_detections",
      [](const ArrayLike& image, const std::vector<Detection>& detections) {
        Image copy = to_image(image);
        draw_detections(copy, detections);
        return array_of(copy);
      },
      "image"_a, "detections"_a,
      "A copy of the image, with the boxes, labels, masks and keypoints on it.");
}

}  // namespace

void bind_pictures(nb::module_& module) {
  bind_images(module);
  bind_detections(module);
}

}  // namespace onnx_surgeon::python
