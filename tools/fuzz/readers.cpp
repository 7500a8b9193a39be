// The targets that read a description, and then use it on a small model.

#include <algorithm>
#include <array>

#include "fuzz.h"
#include "onnx_surgeon/frame_results.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/pictures.h"
#include "onnx_surgeon/target.h"

namespace onnx_surgeon::fuzz {
namespace {

/// Removes the text up to `separator` from `rest`, and returns it.
std::string take_until(char separator, std::string_view& rest) {
  std::string part(rest.substr(0, rest.find(separator)));
  rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  return part;
}

/// Its results depend on the image, and have the shapes of the inputs `raw` and `more`.
Model small_detector(const Type& image, const Shape& boxes, const Shape& extra) {
  static const Model original = from_text(R"(
    <ir_version: 8, opset_import: ["" : 18]>
    g (image, raw, more, float[1,2] scale_factor, float[1,2] im_shape) => (boxes, extra) {
      pixels = Cast<to = 1>(image)
      peak = ReduceMax<keepdims = 0>(pixels)
      boxes = Add(raw, peak)
      extra = Add(more, peak)
    })");
  Model model = original.clone();
  const Graph& graph = model.graph();
  graph.value("image").set_type(image);
  for (const char* name : {"raw", "boxes"}) graph.value(name).set_type({DataType::float32, boxes});
  for (const char* name : {"more", "extra"}) graph.value(name).set_type({DataType::float32, extra});
  return model;
}

/// Feeds a picture and reads made-up results, as `run --draw` does.
void read_results(const Model& model) {
  const Graph& graph = model.graph();
  const auto made_up = [&](const char* name) {
    const Shape shape = *graph.output(name).shape();
    if (!has_at_most(shape, 4096)) throw Error(ErrorCode::limit_exceeded, "too large to make up");
    Ints dims;
    std::size_t count = 1;
    for (const Dim& dim : shape)
      count *= static_cast<std::size_t>(dims.emplace_back(dim.size().value_or(1)));
    return Tensor::of(dims, std::vector<float>(count, 3));
  };
  const Value input = graph.input("image");
  if (!has_at_most(*input.shape(), 4096)) return;
  Image image(12, 8);
  const FedImage fed = feed_image(image, input);
  const NamedTensors results{{"count", Tensor::of<std::int32_t>({1, 1}, {2})},
                             {"boxes", made_up("boxes")},
                             {"scores", Tensor::of<float>({1, 2}, {0.5, 0.75})},
                             {"classes", Tensor::of<std::int32_t>({1, 2}, {0, 1})},
                             {"extra", made_up("extra")}};
  const NamedTensors inputs{{"scale_factor", Tensor::of<float>({1, 2}, {2, 0.5})}};
  draw_detections(image, read_detections(model, fed, inputs, results).found);
}

}  // namespace

// A byte picks the network and the frame. A file follows, and after a NUL the config.json beside
// it.
void fuzz_preprocessing(std::string_view input) {
  constexpr std::array networks{"Nx3xHxW", "1x3x224x224", "1xHxWx3", "1x1xHxW"};
  constexpr std::array frames{"rgb", "bgr-planar", "nv12", "i420"};
  constexpr std::array sizes{"", "6x8", "720x1280", "2x65536"};
  if (input.empty()) return;
  const unsigned choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  const auto file = scratch_file("settings.json", take_until('\0', input));
  const auto beside = scratch_file("config.json", input);
  Model model = small_detector({DataType::float32, parse_shape(networks.at(choice % 4))}, {1, 2, 4},
                               {1, 2, 3, 3});
  record_boxes(model.graph().output("boxes"), {.units = BoxUnits::pixels});
  accepts([&] {
    const ClassNames names = load_class_names(beside);
    Model named;
    set_class_names(named, names);
    require(class_names(named.metadata()) == names, "stored class names read back the same");
  });
  Settings settings{{"file", file}, {"frame", frames.at(choice / 4 % 4)}, {"input", "image"}};
  if (const std::string size = sizes.at(choice / 16 % 4); !size.empty())
    settings.emplace_back("frame-size", size);
  if (!require_clean_pass({"preproc", settings}, model)) return;
  require(accepts([&] { describe_input(model.graph().input("image")).value(); }),
          "preproc leaves a record that can be read");
  read_results(model);
}

// A target, and after a NUL the file base.yaml, which it may extend.
void fuzz_target_file(std::string_view input) {
  static const Model original = from_text(R"(
    <ir_version: 8, opset_import: ["" : 17]>
    g (float[N,3,4,4] x, int64[2] at) => (float[N,2] y)
    <float[2,3,1,1] w = {1, 2, 3, 4, 5, 6}, float[2,1,1] bias = {1, 2}, float six = {6}> {
      mixed = Conv<strides = [2,2]>(x, w)
      shifted = Add(mixed, bias)
      gate = Sigmoid(shifted)
      active = Mul(shifted, gate)
      clipped = Clip(active, , six)
      flat = Flatten(clipped)
      y = Gather<axis = 1>(flat, at)
    })");
  const auto file = scratch_target("target.yaml", take_until('\0', input));
  scratch_target("base.yaml", std::string(input));
  load_target(file);  // Most mutants end here.
  Model model = original.clone();
  require_clean_mending(file, model);
  model = original.clone();
  require_clean_pass({"partition", {{"target", file}, {"explain", "true"}}}, model);
}

// Three lines give the shapes of the image, the boxes and what follows them. The rest is the
// model's metadata, as key=value lines.
void fuzz_records(std::string_view input) {
  const Shape image = parse_shape(take_until('\n', input));
  const Shape boxes = parse_shape(take_until('\n', input));
  const Shape extra = parse_shape(take_until('\n', input));
  Metadata metadata;
  while (!input.empty()) {
    const std::string key = take_until('=', input);
    metadata.properties.emplace_back(key, take_until('\n', input));
  }
  const bool is_export = metadata.find("stride").has_value();
  Model model =
      small_detector({is_export ? DataType::float32 : DataType::uint8, image}, boxes, extra);
  model.set_metadata(metadata);
  const Value frame = model.graph().input("image");
  accepts([&] { read_results(model); });
  if (is_export) {
    require_clean_pass({"preproc", {{"file", "auto"}, {"input", "image"}}}, model);
  } else {
    require_clean_edit("mapping", model, [&] { map_results_to_frame(model, frame); });
  }
  require_clean_pass({"rename", {{"from", "*"}, {"to", "new_*"}}}, model);
}

}  // namespace onnx_surgeon::fuzz
