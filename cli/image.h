#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace onnx_surgeon::cli {

/// Rows of red, green and blue bytes.
struct Image {
  /// Throws if that is more pixels than a photo may have.
  Image(std::size_t columns, std::size_t rows);

  std::uint8_t* at(std::size_t x, std::size_t y) { return &pixels[(y * width + x) * 3]; }
  const std::uint8_t* at(std::size_t x, std::size_t y) const {
    return &pixels[(y * width + x) * 3];
  }

  std::size_t width;
  std::size_t height;
  std::vector<std::uint8_t> pixels;
};

/// Stretches bilinearly, averaging where it shrinks.
Image resized(const Image& image, std::size_t width, std::size_t height);

/// Turns and mirrors an image as its EXIF orientation, 1 to 8, says.
Image upright(Image image, unsigned orientation);

/// Reads a PNG or a JPEG, upright and without its alpha channel.
Image load_image(const std::string& file);
void save_png(const Image& image, const std::string& file);

}  // namespace onnx_surgeon::cli
