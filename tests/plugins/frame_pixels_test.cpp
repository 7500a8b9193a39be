// What a network is fed after `preproc` in standard operators, against the filters' definitions.

#include <algorithm>

#include "helpers.h"
#include "onnx_surgeon/passes/fp16.h"
#include "onnx_surgeon/passes/preproc.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/passes/simplify.h"

namespace onnx_surgeon::test {
namespace {

/// Three planes, red first.
struct Planes {
  std::int64_t height = 0;
  std::int64_t width = 0;
  Numbers values = Numbers(static_cast<std::size_t>(3 * height * width));

  double& at(std::int64_t c, std::int64_t y, std::int64_t x) {
    return values.at(static_cast<std::size_t>((c * height + y) * width + x));
  }
};

double filter_at(double t, Filter filter) {
  t = std::abs(t);
  if (filter == Filter::linear || filter == Filter::pillow_linear) return std::max(0.0, 1 - t);
  const double a = filter == Filter::cubic ? -0.75 : -0.5;
  if (t < 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
  return t < 2 ? a * (((t - 5) * t + 8) * t - 4) : 0;
}

/// Scales the rows to `count`, and swaps rows with columns.
Planes scaled_and_turned(Planes from, std::int64_t count, Filter filter) {
  const bool pillow = filter == Filter::pillow_linear || filter == Filter::pillow_cubic;
  const double step = static_cast<double>(from.height) / static_cast<double>(count);
  Planes to{from.width, count};
  for (std::int64_t i = 0; i < count; ++i) {
    std::vector<std::pair<std::int64_t, double>> taps;
    double total = 0;
    for (std::int64_t j = pillow ? 0 : -2; j < from.height + (pillow ? 0 : 2); ++j) {
      const double apart = static_cast<double>(j) + 0.5 - (static_cast<double>(i) + 0.5) * step;
      const double weight = filter_at(apart / (pillow ? std::max(step, 1.0) : 1), filter);
      if (weight != 0) taps.emplace_back(std::clamp<std::int64_t>(j, 0, from.height - 1), weight);
      total += weight;
    }
    for (std::int64_t line = 0; line < 3 * from.width; ++line) {
      const auto [c, x] = std::div(line, from.width);
      for (const auto& [y, weight] : taps) to.at(c, x, i) += from.at(c, y, x) * weight / total;
    }
  }
  return to;
}

Planes scaled(const Planes& from, const ImageSize& size, Filter filter) {
  Planes to = scaled_and_turned(scaled_and_turned(from, size[0], filter), size[1], filter);
  for (double& value : to.values) value = std::clamp(value, 0.0, 255.0);
  return to;
}

/// `from` with its top left at `offset`, on a ground of `fill`.
Planes placed(Planes from, const ImageSize& size, const ImageSize& offset,
              const Numbers& fill = {114, 114, 114}) {
  Planes to{size[0], size[1]};
  for (std::int64_t c = 0; c < 3; ++c) {
    for (std::int64_t i = 0; i < size[0] * size[1]; ++i) {
      const std::int64_t y = i / size[1] - offset[0];
      const std::int64_t x = i % size[1] - offset[1];
      const bool is_inside = y >= 0 && y < from.height && x >= 0 && x < from.width;
      to.at(c, i / size[1], i % size[1]) = is_inside ? from.at(c, y, x) : fill.at(c);
    }
  }
  return to;
}

struct Frame {
  Tensor bytes;
  Planes rgb;
};

/// Random bytes, and the picture that they are in this layout.
Frame random_frame(PixelLayout layout, ChannelOrder order, const ImageSize& size) {
  const auto [h, w] = size;
  const bool yuv = layout == PixelLayout::nv12 || layout == PixelLayout::i420;
  const Ints dims = yuv                             ? Ints{1, h * 3 / 2, w}
                    : layout == PixelLayout::planar ? Ints{1, 3, h, w}
                    : layout == PixelLayout::packed ? Ints{1, 1, h, 3 * w}
                                                    : Ints{1, h, w, 3};
  // These colours of YUV are all within RGB's range.
  Frame frame{random_tensor(dims, yuv ? 96 : 0, yuv ? 160 : 256, 1, DataType::uint8), {h, w}};
  const Numbers bytes = frame.bytes.to_doubles();
  for (std::int64_t i = 0; i < h * w; ++i) {
    const auto [y, x] = std::div(i, w);
    Numbers pixel(3);
    if (yuv) {
      const std::int64_t cell = y / 2 * (w / 2) + x / 2;
      const bool nv12 = layout == PixelLayout::nv12;
      const double grey = 1.164 * (bytes.at(i) - 16);
      const double u = bytes.at(h * w + (nv12 ? 2 * cell : cell)) - 128;
      const double v = bytes.at(h * w + (nv12 ? 2 * cell + 1 : h * w / 4 + cell)) - 128;
      pixel = {grey + 1.596 * v, grey - 0.391 * u - 0.813 * v, grey + 2.018 * u};
    }
    for (std::int64_t c = 0; c < 3 && !yuv; ++c) {
      pixel.at(order == ChannelOrder::bgr ? 2 - c : c) =
          bytes.at(layout == PixelLayout::planar ? c * h * w + i : 3 * i + c);
    }
    for (std::int64_t c = 0; c < 3; ++c) frame.rgb.at(c, y, x) = pixel.at(c);
  }
  return frame;
}

Model fed_as(const InputDescription& description, const std::string& type = "float[1,3,12,10]",
             int opset = 11) {
  Model model = parse(fmt::format("g ({0} x) => ({0} y) {{ y = Identity(x) }}", type), opset);
  preproc(model, {.description = description});
  check(model);
  return model;
}

void check_levels(const Model& model, const Tensor& frame, const Numbers& want, double most = 0.3) {
  const Numbers got = run(model, {{"x", frame}})[0].second.to_doubles();
  REQUIRE(got.size() == want.size());
  double worst = 0;
  for (std::size_t i = 0; i < got.size(); ++i) worst = std::max(worst, std::abs(got[i] - want[i]));
  CHECK(worst <= most);
}

TEST_CASE("every frame is fitted with every filter") {
  const auto [layout, order] = GENERATE(table<PixelLayout, ChannelOrder>({
      {PixelLayout::interleaved, ChannelOrder::bgr},
      {PixelLayout::planar, ChannelOrder::rgb},
      {PixelLayout::packed, ChannelOrder::rgb},
      {PixelLayout::nv12, ChannelOrder::rgb},
      {PixelLayout::i420, ChannelOrder::rgb},
  }));
  const Filter filter =
      GENERATE(Filter::linear, Filter::cubic, Filter::pillow_linear, Filter::pillow_cubic);
  const auto [fit, size, resized, offset] = GENERATE(table<Fit, ImageSize, ImageSize, ImageSize>({
      {Fit::stretch, {8, 34}, {12, 10}, {0, 0}},
      {Fit::letterbox, {18, 26}, {7, 10}, {2, 0}},
      {Fit::letterbox_corner, {8, 4}, {12, 6}, {0, 0}},
      {Fit::center_crop, {28, 46}, {12, 19}, {0, -4}},
  }));
  const bool fixed = GENERATE(false, true);
  CAPTURE(layout, filter, fit, fixed);
  const Model model = fed_as({.layout = layout,
                              .channels = order,
                              .fit = fit,
                              .frame_size = fixed ? std::optional(size) : std::nullopt,
                              .network_channels = ChannelOrder::rgb,
                              .filter = filter});
  CHECK(model.opset() == 11);
  // TensorRT takes uint8 in no other operator.
  for (const Use& use : model.graph().input("x").uses()) {
    CHECK((use.node.op_type() == "Cast" || (!fixed && use.node.op_type() == "Shape")));
  }
  const Frame frame = random_frame(layout, order, size);
  check_levels(model, frame.bytes,
               placed(scaled(frame.rgb, resized, filter), {12, 10}, offset).values);
}

TEST_CASE("a whole ratio gives what any other would, with each channel's own numbers") {
  const ImageSize size =
      GENERATE(ImageSize{8, 20}, ImageSize{12, 30}, ImageSize{24, 60}, ImageSize{14, 34});
  const ChannelOrder order = GENERATE(ChannelOrder::rgb, ChannelOrder::bgr);
  CAPTURE(size, order);
  const Model model = fed_as({.layout = PixelLayout::interleaved,
                              .channels = order,
                              .mean = {10, 20, 30},
                              .deviation = {1, 2, 4},
                              .fit = Fit::letterbox,
                              .frame_size = size,
                              .network_channels = ChannelOrder::rgb,
                              .pad = {0, 100, 200}},
                             "float[1,3,12,10]", 9);
  CHECK(model.opset() == (size[1] == 34 ? 11 : 9));
  const Frame frame = random_frame(PixelLayout::interleaved, order, size);
  Numbers want =
      placed(scaled(frame.rgb, {4, 10}, Filter::linear), {12, 10}, {4, 0}, {0, 100, 200}).values;
  for (std::size_t i = 0; i < want.size(); ++i) {
    want[i] = (want[i] - Numbers{10, 20, 30}[i / 120]) / Numbers{1, 2, 4}[i / 120];
  }
  check_levels(model, frame.bytes, want, 0.01);
}

TEST_CASE("each pair of whole ratios takes the middle of its cells") {
  const ImageSize ratios{GENERATE(1, 2, 3, 4, 5), GENERATE(1, 2, 3, 4)};
  const std::int64_t rows = GENERATE(2, 5, 12);
  CAPTURE(ratios, rows);
  const ImageSize size{rows * ratios[0], 10 * ratios[1]};
  const Model model =
      fed_as({.layout = PixelLayout::interleaved, .fit = Fit::stretch, .frame_size = size},
             "float[1,3," + std::to_string(rows) + ",10]");
  const Frame frame = random_frame(PixelLayout::interleaved, ChannelOrder::rgb, size);
  check_levels(model, frame.bytes, scaled(frame.rgb, {rows, 10}, Filter::linear).values, 0.01);
}

TEST_CASE("a crop comes first, and a frame that is too small for it fails") {
  const PixelLayout layout =
      GENERATE(PixelLayout::interleaved, PixelLayout::planar, PixelLayout::nv12);
  const Model model =
      fed_as({.layout = layout, .crop = CropBox{3, 5, 15, 9}, .fit = Fit::letterbox});
  const Frame frame = random_frame(layout, ChannelOrder::rgb, {16, 20});
  const Planes part = placed(frame.rgb, {9, 15}, {-5, -3});
  check_levels(model, frame.bytes,
               placed(scaled(part, {6, 10}, Filter::linear), {12, 10}, {3, 0}).values);
  CHECK_THROWS(run(model, {{"x", random_frame(layout, ChannelOrder::rgb, {12, 20}).bytes}}));
}

TEST_CASE("a network of open size takes the scaled frame, padded to a multiple") {
  const Model model = fed_as(
      {.fit = Fit::letterbox_corner, .pad = {0}, .short_side = 6, .long_side = 10, .multiple = 4},
      "float[1,3,H,W]");
  for (const auto& [size, resized, padded] :
       {std::array<ImageSize, 3>{{{12, 14}, {6, 7}, {8, 8}}}, {{{30, 9}, {10, 3}, {12, 4}}}}) {
    const Frame frame = random_frame(PixelLayout::planar, ChannelOrder::rgb, size);
    check_levels(
        model, frame.bytes,
        placed(scaled(frame.rgb, resized, Filter::linear), padded, {0, 0}, {0, 0, 0}).values);
  }
}

TEST_CASE("a grey network gets the frame's brightness") {
  const auto [layout, order] =
      GENERATE(table<PixelLayout, ChannelOrder>({{PixelLayout::interleaved, ChannelOrder::bgr},
                                                 {PixelLayout::planar, ChannelOrder::rgb},
                                                 {PixelLayout::nv12, ChannelOrder::rgb}}));
  const ImageSize size{8, 12};
  const Model model =
      fed_as({.layout = layout, .channels = order, .frame_size = size}, "float[1,1,4,6]");
  const Frame frame = random_frame(layout, order, size);
  const Numbers rgb = scaled(frame.rgb, {4, 6}, Filter::linear).values;
  Numbers want(24);
  for (std::size_t i = 0; i < 24; ++i)
    want[i] = 0.299 * rgb[i] + 0.587 * rgb[24 + i] + 0.114 * rgb[48 + i];
  check_levels(model, frame.bytes, want);
}

TEST_CASE("a grey frame is repeated for a float16 network that takes its channels last") {
  const Model model =
      fed_as({.channels = ChannelOrder::grey, .mean = {1, 2, 3}, .frame_size = ImageSize{2, 1}},
             "float16[1,2,1,3]", 7);
  CHECK(model.opset() == 7);
  check_levels(model, Tensor::of<std::uint8_t>({1, 1, 2, 1}, {10, 20}), {9, 8, 7, 19, 18, 17}, 0);
}

TEST_CASE("later passes keep the preprocessing right") {
  const Filter filter = GENERATE(Filter::linear, Filter::pillow_cubic);
  const PixelLayout layout = GENERATE(PixelLayout::interleaved, PixelLayout::i420);
  // Half precision does not hold every whole number of this size.
  const ImageSize size{842, 2102};
  // Frames this large are slow, and four cases still hold every pair of choices.
  const bool fixed = (filter == Filter::linear) != (layout == PixelLayout::interleaved);
  CAPTURE(filter, layout, fixed);
  Model model = fed_as({.layout = layout,
                        .fit = Fit::letterbox,
                        .frame_size = fixed ? std::optional(size) : std::nullopt,
                        .filter = filter});
  const Ints dims = layout == PixelLayout::i420 ? Ints{1, 1263, 2102} : Ints{1, 842, 2102, 3};
  std::vector<std::uint8_t> bytes(std::size_t{842} * 2102 * 3 / (dims.size() == 3 ? 2 : 1));
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(i * i >> 7U);
  Numbers want = run(model, {{"x", Tensor::of<std::uint8_t>(dims, bytes)}})[0].second.to_doubles();

  set_shapes(model, {.batch = "2"});
  set_opset(model, {.version = 18});
  simplify(model);
  fp16(model, {.keep_io = true});
  check(model);
  const auto twice = [](auto list) {
    const auto once = list;
    list.insert(list.end(), once.begin(), once.end());
    return list;
  };
  Ints two = dims;
  two[0] = 2;
  check_levels(model, Tensor::of<std::uint8_t>(two, twice(bytes)), twice(want), 0.5);
}

TEST_CASE("set-shapes fixes an open frame, and refuses to change a fixed one") {
  Model model = fed_as(
      {.layout = PixelLayout::interleaved, .crop = CropBox{0, 0, 20, 8}, .fit = Fit::letterbox});
  const auto reshape = [](const std::string& shape) {
    return [=](Model& edited) { return set_shapes(edited, {.shapes = {shape}, .force = true}); };
  };
  check_refused(model, reshape("1x6x20x3"), "its crop reaches past");
  check_refused(model, reshape("1x8x20x4"), "made for frames of shape");
  set_shapes(model, {.shapes = {"1x8x20x3"}});
  const Frame frame = random_frame(PixelLayout::interleaved, ChannelOrder::rgb, {8, 20});
  check_levels(model, frame.bytes,
               placed(scaled(frame.rgb, {4, 10}, Filter::linear), {12, 10}, {4, 0}).values);
  check_refused(model, reshape("1x10x20x3"), "made for frames of shape [1,8,20,3]");
}

TEST_CASE("preproc refuses a description that cannot work") {
  const auto [description, words] = GENERATE(table<InputDescription, std::string>({
      {{.resize = ImageSize{8, 8}}, "gives 8x8, and the network takes 12x10"},
      {{.mean = {1, 2}}, "the mean has 2 values"},
      {{.deviation = {0}}, "more than 0"},
      {{.short_side = 20}, "a stretch takes no short side"},
      {{.fit = Fit::center_crop, .short_side = 11}, "cannot be cut to 12x10"},
      {{.fit = Fit::letterbox, .long_side = 12}, "cannot be padded to 12x10"},
      {{.fit = Fit::letterbox, .multiple = 4}, "whose size is open"},
      {{.layout = PixelLayout::nv12, .frame_size = ImageSize{9, 8}}, "even sides"},
      {{.layout = PixelLayout::nv12, .channels = ChannelOrder::bgr}, "cannot be nv12 bgr"},
      {{.crop = CropBox{0, 0, 9, 9}, .frame_size = ImageSize{8, 8}}, "the crop reaches past"},
      {{.frame_size = ImageSize{0, 8}}, "0 is out of range"},
      {{.network_channels = ChannelOrder::grey}, "cannot be grey"},
  }));
  Model model = parse("g (float[1,3,12,10] x) => (float[1,3,12,10] y) { y = Relu(x) }", 9);
  const PreprocOptions options{.description = description};
  check_refused(model, [&](Model& edited) { return preproc(edited, options); }, words);
}

}  // namespace
}  // namespace onnx_surgeon::test
