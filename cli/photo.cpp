#include "photo.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "camera.h"

namespace onnx_surgeon::cli {
namespace {

constexpr double most_photo_elements = 1U << 29U;

struct PixelLayout {
  std::size_t batch, channels, height, width;
  /// A pixel's channels lie side by side.
  bool interleaved;
  Ints dims;
};

Error takes_no_photo(const Value& input) {
  return Error(ErrorCode::shape_mismatch, "needs " + to_string(input.type()) + ", but got a photo")
      .at("input " + quote(input.name()))
      .hint("a photo suits uint8 or floats, shaped [B,C,H,W] or [B,H,W,C] with 1 or 3 channels");
}

PixelLayout layout_for(const Value& input, const Camera& camera, const Image& photo) {
  Shape shape = input.shape().value_or(Shape{});
  const bool batched = shape.size() == 4;
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  if (shape.size() != 4 || (input.dtype() != DataType::uint8 && !is_floating(input.dtype()))) {
    throw takes_no_photo(input);
  }
  const auto size_or = [&](std::size_t axis, std::size_t fallback) {
    return shape[axis].size() ? static_cast<std::size_t>(*shape[axis].size()) : fallback;
  };
  const auto is_channels = [&](std::size_t axis) {
    return shape[axis] == Dim(1) || shape[axis] == Dim(3);
  };
  const bool last = !is_channels(1) && is_channels(3);
  if (!last && !is_channels(1) && shape[1].size()) throw takes_no_photo(input);

  const std::size_t batch = size_or(0, 1);
  const std::size_t channels = camera.packed ? 3 : size_or(last ? 3 : 1, 3);
  const std::size_t height = size_or(last ? 1 : 2, photo.height);
  const std::size_t width =
      camera.packed ? size_or(3, 3 * photo.width) / 3 : size_or(last ? 2 : 3, photo.width);
  std::array<std::size_t, 4> sizes{batch, channels, height, width};
  if (last) sizes = {batch, height, width, channels};
  if (camera.packed) sizes = {batch, 1, height, 3 * width};
  double count = 1;
  for (const std::size_t size : sizes) count *= static_cast<double>(size);
  if (count > most_photo_elements) throw takes_no_photo(input);
  return {batch,
          channels,
          height,
          width,
          last || camera.packed,
          Ints(sizes.begin() + (batched ? 0 : 1), sizes.end())};
}

// The photo's bytes in the input's order, repeated to fill a fixed batch.
std::vector<std::uint8_t> arrange(const Image& image, const PixelLayout& layout, bool bgr) {
  const std::size_t area = layout.height * layout.width;
  std::vector<std::uint8_t> bytes(layout.batch * layout.channels * area);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::size_t channel = (layout.interleaved ? i : i / area) % layout.channels;
    const std::uint8_t* rgb =
        &image.pixels[(layout.interleaved ? i / layout.channels : i) % area * 3];
    // Grey is the luma of ITU-R 601, as in Pillow and OpenCV.
    bytes[i] =
        layout.channels == 1
            ? static_cast<std::uint8_t>((299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000)
            : rgb[bgr ? 2 - channel : channel];
  }
  return bytes;
}

std::vector<double> per_channel(std::vector<double> values, double fallback, const char* flag,
                                std::size_t channels) {
  if (values.empty()) values = {fallback};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if ((values.size() != 1 && values.size() != channels) ||
      !std::ranges::all_of(values, is_finite)) {
    throw usage_error(fmt::format("{} takes one number, or one for each of {}", flag,
                                  counted(channels, "channel")));
  }
  return values;
}

Tensor normalised(const std::vector<std::uint8_t>& bytes, const PixelLayout& layout,
                  const Value& input, const PhotoFlags& flags, std::string& account) {
  const auto mean = per_channel(flags.mean, 0, "--mean", layout.channels);
  const auto deviation = per_channel(flags.deviation, 255, "--std", layout.channels);
  if (std::ranges::count(deviation, 0) > 0) throw usage_error("--std must not be 0");
  account += fmt::format(", as (pixel - {}) / {}", fmt::join(mean, ","), fmt::join(deviation, ","));
  const std::size_t run = layout.interleaved ? 1 : layout.height * layout.width;
  std::vector<float> values(bytes.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>((bytes[i] - mean[i / run % mean.size()]) /
                                   deviation[i / run % deviation.size()]);
  }
  return Tensor::of(layout.dims, values).cast(input.dtype());
}

// `axis` is 0 across and 1 down.
Span span_of(std::size_t axis, std::size_t in_photo, std::size_t fed, const Camera& camera) {
  const double scale = static_cast<double>(in_photo) / static_cast<double>(fed);
  const double start = camera.crop ? static_cast<double>((*camera.crop)[axis]) : 0;
  const double length =
      camera.crop ? static_cast<double>((*camera.crop)[2 + axis]) : static_cast<double>(fed);
  return {start * scale, length * scale,
          camera.target ? static_cast<double>((*camera.target)[1 - axis]) : length};
}

}  // namespace

FedPhoto feed_photo(const std::string& file, const Value& input, const PhotoFlags& flags,
                    Terminal& terminal) {
  Image image = load_image(file);
  const Camera camera = camera_of(input);
  const PixelLayout layout = layout_for(input, camera, image);
  const bool bgr = flags.channels.empty() ? camera.bgr : flags.channels == "bgr";
  const auto bytes = arrange(resized(image, layout.width, layout.height), layout, bgr);

  std::string account = fmt::format("{}: {} is {}x{}", printable(input.name()), printable(file),
                                    image.width, image.height);
  if (image.width != layout.width || image.height != layout.height) {
    account += fmt::format(", stretched to {}x{}", layout.width, layout.height);
  }
  const char* colours = bgr ? "BGR" : "RGB";
  account += fmt::format(", fed in {}{}", camera.packed ? "packed " : "",
                         layout.channels == 1 ? "grey" : colours);
  if (layout.batch > 1) account += fmt::format(", {} times", layout.batch);

  const bool floats = is_floating(input.dtype());
  const bool scale_given = !flags.mean.empty() || !flags.deviation.empty();
  if (scale_given && !floats) {
    throw usage_error("--mean and --std are for float inputs, and " + quote(input.name()) +
                      " takes the pixels as they are");
  }
  Tensor tensor =
      floats ? normalised(bytes, layout, input, flags, account) : Tensor::of(layout.dims, bytes);
  if (floats && !scale_given) {
    terminal.warn(account +
                  "; that scale is a guess: give --mean and --std, or add --pass preproc");
  } else {
    terminal.note(account);
  }
  const Span across = span_of(0, image.width, layout.width, camera);
  const Span down = span_of(1, image.height, layout.height, camera);
  return {file, std::move(image), std::move(tensor), across, down};
}

}  // namespace onnx_surgeon::cli
