// An image as an input takes it.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/pictures.h"
#include "onnx_surgeon/spelling.h"
#include "pictures/unrecorded.h"

namespace onnx_surgeon {
namespace {

constexpr double most_fed_elements = 1U << 29U;

struct FrameSizes {
  std::size_t batch, channels, height, width;
  /// A pixel's channels lie side by side.
  bool interleaved;
  Ints dims;
};

std::string std_option() { return spell_option(OptionName("std", "deviation")); }

Error takes_no_image(const Value& input) {
  return Error(ErrorCode::shape_mismatch, "needs " + to_string(input.type()) + ", but got a photo")
      .at("input " + quote(input.name()))
      .hint("a photo suits uint8 or floats, shaped [B,C,H,W] or [B,H,W,C] with 1 or 3 channels");
}

Shape batched_shape(const Value& input) {
  Shape shape = input.shape().value_or(Shape{});
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  if (shape.size() != 4 || (input.dtype() != DataType::uint8 && !is_floating(input.dtype()))) {
    throw takes_no_image(input);
  }
  return shape;
}

std::string channels_choice(const char* word) {
  if (caller_language() != Language::cpp) return spell_option("channels", word);
  return fmt::format("{} = ChannelOrder::{}", spell_option("channels"), word);
}

Error undecided_order(const Value& input, const Node& step, bool may_be_packed) {
  std::string choices = channels_choice("rgb") + " or " + channels_choice("bgr");
  if (may_be_packed) choices += " for packed pixels, or " + channels_choice("grey");
  return Error(ErrorCode::invalid_argument,
               describe(step) + " rearranges its pixels, and the model has no record of how")
      .at("input " + quote(input.name()))
      .hint("say what it takes, with " + choices);
}

/// For an input that has no description: what its shape and the caller say.
InputDescription plain_frame(const Value& input, const UnrecordedSteps& steps,
                             const std::optional<ChannelOrder>& chosen) {
  const Shape shape = batched_shape(input);
  const auto axes = image_axes(shape);
  if (!axes) throw takes_no_image(input);
  const bool one_channel = shape[axes->channels] == Dim(1);
  const bool may_be_packed = one_channel && !axes->channels_last() && steps.unpacks &&
                             shape[3].size().value_or(0) % 3 == 0;
  if (!chosen && may_be_packed) throw undecided_order(input, steps.unpacks, true);
  if (!chosen && !one_channel && steps.reorders)
    throw undecided_order(input, steps.reorders, false);
  if (may_be_packed && chosen != ChannelOrder::grey) return {.layout = PixelLayout::packed};
  const bool grey = one_channel || (chosen == ChannelOrder::grey && !shape[axes->channels].size());
  return {.layout = axes->channels_last() ? PixelLayout::interleaved : PixelLayout::planar,
          .channels = grey ? ChannelOrder::grey : ChannelOrder::rgb};
}

FrameSizes sizes_for(const Value& input, const InputDescription& frame, const Image& image) {
  const Shape shape = batched_shape(input);
  const auto size_or = [&](std::size_t axis, std::size_t fallback) {
    return shape[axis].size() ? static_cast<std::size_t>(*shape[axis].size()) : fallback;
  };
  const bool last = frame.layout == PixelLayout::interleaved;
  const bool packed = frame.layout == PixelLayout::packed;
  const std::size_t batch = size_or(0, 1);
  const std::size_t channels = frame.channels == ChannelOrder::grey ? 1 : 3;
  const std::size_t height = size_or(last ? 1 : 2, image.height());
  const std::size_t width =
      packed ? size_or(3, 3 * image.width()) / 3 : size_or(last ? 2 : 3, image.width());
  std::array<std::size_t, 4> sizes{batch, channels, height, width};
  if (last) sizes = {batch, height, width, channels};
  if (packed) sizes = {batch, 1, height, 3 * width};
  double count = 1;
  for (const std::size_t size : sizes) count *= static_cast<double>(size);
  if (count > most_fed_elements) throw takes_no_image(input);
  Ints dims(sizes.begin() + (input.type().rank() == 4U ? 0 : 1), sizes.end());
  return {batch, channels, height, width, last || packed, std::move(dims)};
}

// The image's bytes in the input's order, repeated to fill a fixed batch.
std::vector<std::uint8_t> arrange(const Image& image, const FrameSizes& sizes, bool bgr) {
  const std::size_t area = sizes.height * sizes.width;
  std::vector<std::uint8_t> bytes(sizes.batch * sizes.channels * area);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::size_t channel = (sizes.interleaved ? i : i / area) % sizes.channels;
    const std::uint8_t* rgb =
        image.at(0, 0) + (sizes.interleaved ? i / sizes.channels : i) % area * 3;
    // Grey is the luma of ITU-R 601, as in Pillow and OpenCV.
    bytes[i] =
        sizes.channels == 1
            ? static_cast<std::uint8_t>((299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000)
            : rgb[bgr ? 2 - channel : channel];
  }
  return bytes;
}

std::vector<double> per_channel(std::vector<double> values, double fallback,
                                const std::string& option, std::size_t channels) {
  if (values.empty()) values = {fallback};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if ((values.size() != 1 && values.size() != channels) ||
      !std::ranges::all_of(values, is_finite)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} takes one number, or one for each of {}", option,
                            counted(channels, "channel")));
  }
  return values;
}

void normalise(FedImage& fed, const FrameSizes& sizes, DataType dtype, const FeedOptions& options) {
  const auto mean = per_channel(options.mean, 0, spell_option("mean"), sizes.channels);
  const auto deviation = per_channel(options.deviation, 255, std_option(), sizes.channels);
  if (std::ranges::count(deviation, 0) > 0) {
    throw Error(ErrorCode::invalid_argument, std_option() + " must not be 0");
  }
  const std::vector<std::uint8_t> bytes = fed.tensor.values<std::uint8_t>();
  const std::size_t run = sizes.interleaved ? 1 : sizes.height * sizes.width;
  std::vector<float> values(bytes.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>((bytes[i] - mean[i / run % mean.size()]) /
                                   deviation[i / run % deviation.size()]);
  }
  fed.tensor = Tensor::of(sizes.dims, values).cast(dtype);
  fed.summary +=
      fmt::format(", as (pixel - {}) / {}", fmt::join(mean, ","), fmt::join(deviation, ","));
  if (!options.mean.empty() || !options.deviation.empty()) return;
  fed.warnings.push_back(
      fmt::format("the scale of its pixels is a guess: give {} and {}, or add {}",
                  spell_option("mean"), std_option(), spell_pass("preproc", "FILE")));
}

std::string summary_of(const Image& image, const FrameSizes& sizes, const InputDescription& frame) {
  constexpr std::array colours{"RGB", "BGR", "grey"};
  std::string summary = fmt::format("{}x{}", image.width(), image.height());
  if (image.width() != sizes.width || image.height() != sizes.height) {
    summary += fmt::format(", stretched to {}x{}", sizes.width, sizes.height);
  }
  summary += fmt::format(", fed in {}{}", frame.layout == PixelLayout::packed ? "packed " : "",
                         colours.at(static_cast<std::size_t>(frame.channels)));
  if (sizes.batch > 1) summary += fmt::format(", {} times", sizes.batch);
  return summary;
}

void locate(FedImage& fed, const Image& image, const FrameSizes& sizes,
            const InputDescription& frame) {
  const auto width = static_cast<std::int64_t>(sizes.width);
  const auto height = static_cast<std::int64_t>(sizes.height);
  CropBox crop = frame.crop.value_or(CropBox{0, 0, width, height});
  // A frame of open size may be smaller than the crop, which is then cut short.
  crop.width = std::min(crop.width, width - crop.left);
  crop.height = std::min(crop.height, height - crop.top);
  if (crop.width <= 0 || crop.height <= 0) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("the model's crop starts at {},{}, outside an image of {}x{}",
                            crop.left, crop.top, width, height));
  }
  const auto real = [](auto number) { return static_cast<double>(number); };
  const double across = real(image.width()) / real(width);
  const double down = real(image.height()) / real(height);
  fed.region = {real(crop.left) * across, real(crop.top) * down, real(crop.width) * across,
                real(crop.height) * down};
  const auto [rows, columns] = frame.resize.value_or(std::array{crop.height, crop.width});
  fed.network_size = {real(columns), real(rows)};
}

}  // namespace

FedImage feed_image(const Image& image, const Value& input, const FeedOptions& options) {
  const std::optional<InputDescription> described = describe_input(input);
  const UnrecordedSteps steps = described ? UnrecordedSteps() : find_unrecorded_steps(input);
  InputDescription frame = described ? *described : plain_frame(input, steps, options.channels);
  if (options.channels && frame.channels != ChannelOrder::grey) {
    if (options.channels == ChannelOrder::grey) {
      throw Error(ErrorCode::invalid_argument,
                  "input " + quote(input.name()) + " takes three channels, and not grey");
    }
    frame.channels = *options.channels;
  }
  const bool floats = is_floating(input.dtype());
  if (!floats && !(options.mean.empty() && options.deviation.empty())) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} and {} are for float inputs, and {} takes the pixels as they are",
                            spell_option("mean"), std_option(), quote(input.name())));
  }

  const FrameSizes sizes = sizes_for(input, frame, image);
  const auto bytes = arrange(resized(image, sizes.width, sizes.height), sizes,
                             frame.channels == ChannelOrder::bgr);
  FedImage fed{.tensor = Tensor::of(sizes.dims, bytes), .summary = summary_of(image, sizes, frame)};
  if (floats) normalise(fed, sizes, input.dtype(), options);
  locate(fed, image, sizes, frame);
  if (steps.crops) fed.region.reset();
  if (steps.crops || steps.resizes) fed.network_size.reset();
  return fed;
}

}  // namespace onnx_surgeon
