#pragma once

// From an image to a model's input, and from a detector's outputs back onto the image.

#include <array>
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

struct FedImage {
  Tensor tensor;
  /// What was done, in printable words.
  std::string summary{};
  /// What had to be guessed.
  std::vector<std::string> warnings{};
  /// The left, top, width and height of what the network sees, in the image's own pixels, and the
  /// width and height at which it sees that. Absent where the model crops or resizes by itself
  /// and has no record of it.
  std::optional<std::array<double, 4>> region{};
  std::optional<std::array<double, 2>> network_size{};
};

/// The image as `input` takes it, by `describe_input`: stretched to a fixed size, and repeated to
/// fill a fixed batch. Without a description it is fed in RGB, unless the model rearranges its
/// bytes by itself: then this throws, and `options.channels` must decide.
ONNX_SURGEON_API FedImage feed_image(const Image& image, const Value& input,
                                     const FeedOptions& options = {});

struct Detection {
  /// Left, top, right and bottom, in the image's own pixels.
  std::array<double, 4> box{};
  double score = 0;
  std::int64_t category = 0;
  /// Empty if the class has none.
  std::string name{};
};

struct Detections {
  std::vector<Detection> found{};
  /// What had to be guessed.
  std::vector<std::string> warnings{};
};

/// The first image's rows in the count, boxes, scores and classes that end a detector, mapped back
/// onto the image. `inputs` and `outputs` are those of the run. Without `names`, the model's own
/// are used. Throws where the model does not say enough to place the boxes.
ONNX_SURGEON_API Detections read_detections(const Model& model, const FedImage& fed,
                                            const NamedTensors& inputs, const NamedTensors& outputs,
                                            const ClassNames& names = {});

/// Draws each box with its class and score; earlier ones go on top.
ONNX_SURGEON_API void draw_detections(Image& image, const std::vector<Detection>& detections);

}  // namespace onnx_surgeon
