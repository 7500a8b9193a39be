#pragma once

// From an image to a model's input, and from a detector's outputs back onto the image.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/class_names.h"
#include "onnx_surgeon/descriptions.h"
#include "onnx_surgeon/image.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon {

/// What the model does not say.
struct FeedOptions {
  /// A float input gets (pixel - mean) / deviation: one number, or one for each channel as fed.
  /// Without either, it gets pixel / 255.
  std::vector<double> mean{};
  std::vector<double> deviation{};
  /// Overrides the order that the model has recorded.
  std::optional<ChannelOrder> channels{};
};

/// An image as an input takes it, and where the image lies in that.
struct FedImage {
  Tensor tensor;
  /// What was done, in printable words.
  std::string summary{};
  /// What had to be guessed.
  std::vector<std::string> warnings{};
  /// The left, top, width and height of what the network sees, in the image's own pixels, and the
  /// width and height at which it sees that. Absent where the model crops or resizes by itself
  /// and has no record of it. Padding lies outside the image.
  std::optional<std::array<double, 4>> region{};
  std::optional<std::array<double, 2>> network_size{};
  /// The same for the whole frame that `tensor` holds.
  std::array<double, 4> frame_region{};
  std::array<double, 2> frame_size{};
  /// The image's own width and height.
  std::array<double, 2> image_size{};
};

/// The image as `input` takes it, by `describe_input`, repeated to fill a fixed batch. It is
/// stretched to a fixed size, or fitted inside that if the model keeps proportions. Without a
/// description it is fed in RGB, unless the model rearranges its bytes by itself: then this throws,
/// and `options.channels` must decide.
ONNX_SURGEON_API FedImage feed_image(const Image& image, const Value& input,
                                     const FeedOptions& options = {});

struct Keypoint {
  double x = 0;
  double y = 0;
  /// 1 if the model gives none.
  double score = 1;
};

/// An object's outline, at the resolution at which the model gave it.
struct ONNX_SURGEON_API Mask {
  /// The left, top, width and height over which the grid is stretched.
  std::array<double, 4> region{};
  std::size_t columns = 0;
  /// The grid, row by row: probabilities, from 0 to 255.
  std::vector<std::uint8_t> levels{};

  /// Whether the probability at this place, interpolated bilinearly, is over a half. The middle of
  /// the first pixel is at 0.5, 0.5.
  bool covers(double x, double y) const;
  /// uint8 [height,width], with 1 in each pixel that it covers.
  Tensor pixels(std::size_t width, std::size_t height) const;
};

/// Every place is in the image's own pixels.
struct Detection {
  /// Left, top, right and bottom. For a rotated box, those of the upright box around it.
  std::array<double, 4> box{};
  double score = 0;
  std::int64_t category = 0;
  /// Empty if the class has none.
  std::string name{};
  /// The x and y of a rotated box's corners: clockwise, the first two along its width.
  std::optional<std::array<std::array<double, 2>, 4>> corners{};
  std::vector<Keypoint> keypoints{};
  std::optional<Mask> mask{};
};

/// What a detector found in one image.
struct Detections {
  /// The best come first.
  std::vector<Detection> found{};
  /// What had to be guessed.
  std::vector<std::string> warnings{};
};

/// The first image's rows in the count, boxes, scores and classes that end a detector, and in the
/// keypoints and masks after them, mapped back onto the image. `inputs` and `outputs` are those of
/// the run. Without `names`, the model's own are used. Throws where the model does not say enough
/// to place the boxes.
ONNX_SURGEON_API Detections read_detections(const Model& model, const FedImage& fed,
                                            const NamedTensors& inputs, const NamedTensors& outputs,
                                            const ClassNames& names = {});

/// Draws each box with its class, score, mask and keypoints; earlier ones go on top. Keypoints with
/// a score under 0.5 are left out, and 17 are joined as COCO's skeleton.
ONNX_SURGEON_API void draw_detections(Image& image, const std::vector<Detection>& detections);

}  // namespace onnx_surgeon
