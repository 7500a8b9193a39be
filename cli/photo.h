#pragma once

#include "commands.h"
#include "image.h"

namespace onnx_surgeon::cli {

/// One axis of the part of a photo that the network sees.
struct Span {
  /// In the photo's pixels.
  double start = 0;
  double length = 0;
  /// How many of the network's pixels that is.
  double network_length = 0;
};

struct FedPhoto {
  std::string file;
  Image image;
  Tensor tensor;
  Span across{};
  Span down{};
};

/// Reads a photo as `input` takes it, and says what was done to it.
FedPhoto feed_photo(const std::string& file, const Value& input, const PhotoFlags& flags,
                    Terminal& terminal);

}  // namespace onnx_surgeon::cli
