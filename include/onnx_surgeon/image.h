#pragma once

// Images in memory and in files.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

/// Rows of red, green and blue bytes.
class ONNX_SURGEON_API Image {
 public:
  /// A black image. Throws `limit_exceeded` unless it has from 1 to 2^27 pixels.
  Image(std::size_t width, std::size_t height);

  std::size_t width() const { return width_; }
  std::size_t height() const { return height_; }

  /// A pixel's three bytes. The rest of the image follows them, with no gaps.
  std::uint8_t* at(std::size_t x, std::size_t y) { return &pixels_[(y * width_ + x) * 3]; }
  const std::uint8_t* at(std::size_t x, std::size_t y) const {
    return &pixels_[(y * width_ + x) * 3];
  }

  bool operator==(const Image&) const = default;

 private:
  std::size_t width_;
  std::size_t height_;
  std::vector<std::uint8_t> pixels_;
};

/// Stretches bilinearly, averaging where it shrinks.
ONNX_SURGEON_API Image resized(const Image& image, std::size_t width, std::size_t height);

/// Reads a PNG or a JPEG, turned as its EXIF orientation says and without its alpha channel.
ONNX_SURGEON_API Image load_image(const std::filesystem::path& path);
/// Writes a PNG of 8 bits a channel.
ONNX_SURGEON_API void save_png(const Image& image, const std::filesystem::path& path);

}  // namespace onnx_surgeon
