// PNG and JPEG, through libpng and libjpeg.

#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <memory>
#include <optional>

// These need <cstdio> before them, and the second needs the first.
#include <jpeglib.h>
//
#include <jerror.h>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/files.h"
#include "onnx_surgeon/image.h"

namespace onnx_surgeon {
namespace {

constexpr std::size_t largest_image_file = std::size_t{512} << 20U;

// Zero past the end.
std::size_t unsigned_at(std::string_view bytes, std::size_t offset, std::size_t size,
                        bool big_endian) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  std::size_t number = 0;
  for (std::size_t i = 0; i < size; ++i) {
    number =
        number << 8U | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return number;
}

// EXIF is laid out as a TIFF file, whose first directory has entries of 12 bytes.
unsigned exif_orientation(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  const bool big_endian = tiff.starts_with("MM");
  const std::size_t directory = unsigned_at(tiff, 4, 4, big_endian);
  for (std::size_t i = 0; i < unsigned_at(tiff, directory, 2, big_endian); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (unsigned_at(tiff, entry, 2, big_endian) == orientation_tag) {
      return static_cast<unsigned>(unsigned_at(tiff, entry + 8, 2, big_endian));
    }
  }
  return 1;
}

// Turns and mirrors an image as its EXIF orientation, 1 to 8, says.
Image upright(Image image, unsigned orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image result =
      transposed ? Image(image.height(), image.width()) : Image(image.width(), image.height());
  for (std::size_t y = 0; y < image.height(); ++y) {
    for (std::size_t x = 0; x < image.width(); ++x) {
      const std::uint8_t* pixel = image.at(from_right ? image.width() - 1 - x : x,
                                           from_bottom ? image.height() - 1 - y : y);
      std::copy_n(pixel, 3, transposed ? result.at(y, x) : result.at(x, y));
    }
  }
  return result;
}

/// A PNG as a network's training saw it: OpenCV and Pillow ignore its gamma, which libpng applies.
struct PlainPng {
  explicit PlainPng(std::string_view file) : bytes(file.substr(0, 8)) {
    for (std::size_t at = 8; at + 8 <= file.size(); at += 12 + unsigned_at(file, at, 4, true)) {
      const std::string_view chunk = file.substr(at, 12 + unsigned_at(file, at, 4, true));
      const std::string_view kind = chunk.substr(4, 4);
      if (kind == "eXIf") orientation = exif_orientation(chunk.substr(8));
      if (kind != "gAMA" && kind != "cHRM" && kind != "iCCP" && kind != "cICP") bytes += chunk;
    }
  }

  std::string bytes;
  unsigned orientation = 1;
};

Error damaged_image(std::string_view format, const char* reason) {
  return {ErrorCode::invalid_file,
          "the " + std::string(format) + " is damaged or truncated: " + printable(reason)};
}

Image decode_png(std::string_view file) {
  const auto [bytes, orientation] = PlainPng(file);
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_image*)> closer(&png, png_image_free);
  if (png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()) == 0) {
    throw damaged_image("PNG", png.message);
  }
  Image image(png.width, png.height);
  // Asking for RGB would blend with a background, and 16 bits would be taken as linear light.
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  std::vector<std::uint8_t> rgba(image.width() * image.height() * 4);
  if (png_image_finish_read(&png, nullptr, rgba.data(), 0, nullptr) == 0) {
    throw damaged_image("PNG", png.message);
  }
  for (std::size_t i = 0; i < rgba.size() / 4; ++i) {
    std::copy_n(&rgba[i * 4], 3, image.at(0, 0) + i * 3);
  }
  return upright(std::move(image), orientation);
}

// libjpeg leaves by longjmp, so whatever has a destructor lives here, outside the frames it skips.
class JpegDecoder {
 public:
  JpegDecoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = leave;
    errors_.emit_message = [](j_common_ptr jpeg, int /*level*/) {
      // It would paint what is missing grey, and go on.
      if (jpeg->err->msg_code == JWRN_JPEG_EOF || jpeg->err->msg_code == JWRN_HIT_MARKER) {
        leave(jpeg);
      }
    };
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Image decode(std::string_view bytes) {
    if (setjmp(exit_) != 0) throw damaged_image("JPEG", message_.data());
    read_header(bytes);
    read_rows();
    return upright(std::move(*image_), orientation_);
  }

 private:
  static void leave(j_common_ptr jpeg) {
    auto* decoder = static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, decoder->message_.data());
    std::longjmp(decoder->exit_, 1);
  }

  void read_header(std::string_view bytes) {
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.size() > 6 && data.starts_with("Exif")) {
        orientation_ = exif_orientation(data.substr(6));
      }
    }
    image_.emplace(jpeg_.image_width, jpeg_.image_height);
  }

  void read_rows() {
    // Print files hold four inverted inks, which libjpeg does not convert.
    const bool inks = jpeg_.num_components == 4;
    jpeg_.out_color_space = inks ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(&jpeg_);
    row_.resize(image_->width() * 4);
    for (std::size_t y = 0; y < image_->height(); ++y) {
      JSAMPROW target = inks ? row_.data() : image_->at(0, y);
      jpeg_read_scanlines(&jpeg_, &target, 1);
      for (std::size_t i = 0; inks && i < image_->width() * 3; ++i) {
        const std::uint8_t* pixel = &row_[i / 3 * 4];
        image_->at(0, y)[i] = static_cast<std::uint8_t>(pixel[i % 3] * pixel[3] / 255);
      }
    }
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf exit_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  std::optional<Image> image_;
  std::vector<std::uint8_t> row_;
  unsigned orientation_ = 1;
};

}  // namespace

Image load_image(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, largest_image_file);
  try {
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
    if (bytes.starts_with("\xFF\xD8")) return JpegDecoder().decode(bytes);
    throw Error(ErrorCode::invalid_file, "it is neither a PNG nor a JPEG");
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

void save_png(const Image& image, const std::filesystem::path& path) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = static_cast<png_uint_32>(image.width());
  png.height = static_cast<png_uint_32>(image.height());
  png.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.at(0, 0), 0, nullptr) == 0) {
    throw Error(ErrorCode::io, "cannot encode it: " + printable(png.message)).at(path.string());
  }
  write_file(path, {std::span(bytes).first(size)});
}

}  // namespace onnx_surgeon
