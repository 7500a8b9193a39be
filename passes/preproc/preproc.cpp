#include "onnx_surgeon/passes/preproc.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config.h"
#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon {
namespace preprocessing {
namespace {

struct ImageInput {
  Value value;
  NetworkInput network;
  bool channels_last = false;
};

std::optional<ImageInput> as_image(Value input) {
  if (!is_floating(input.dtype()) || input.type().rank() != 4) return std::nullopt;
  const auto axes = image_axes(*input.shape());
  if (!axes) return std::nullopt;
  const auto size_or = [&](std::size_t axis, std::int64_t open) {
    const std::int64_t number = (*input.shape())[axis].size().value_or(0);
    return number > 0 ? number : open;
  };
  return ImageInput{
      input,
      {size_or(axes->channels, 3), {size_or(axes->height, -1), size_or(axes->width, -1)}},
      axes->channels_last()};
}

std::string listed(const std::vector<Value>& inputs) {
  std::vector<std::string> words;
  words.reserve(inputs.size());
  for (const Value& input : inputs)
    words.push_back(quote(input.name()) + " " + to_string(input.type()));
  return words.empty() ? "none" : fmt::format("{}", fmt::join(words, ", "));
}

Error no_image_among(const std::vector<Value>& inputs) {
  for (const Value& input : inputs) {
    for (const Use& use : input.uses()) {
      if (use.node.op_type() != op_type) continue;
      return Error(ErrorCode::unsupported, "it already goes through a PreProc node")
          .at(input)
          .hint("start from the model as it was exported");
    }
  }
  return Error(ErrorCode::unsupported, "found no image among the inputs: " + listed(inputs))
      .hint("an image input is floating-point, of rank 4, and has 1 or 3 channels");
}

ImageInput choose_image(const Graph& graph, const std::string& name) {
  const std::vector<Value> inputs =
      name.empty() ? graph.required_inputs() : std::vector{graph.input(name)};
  std::vector<Value> images;
  for (const Value& input : inputs) {
    if (as_image(input)) images.push_back(input);
  }
  if (images.empty()) throw no_image_among(inputs);
  if (images.size() > 1) {
    throw Error(ErrorCode::invalid_argument, "the model has several images: " + listed(images))
        .hint("choose one with " + spell_option("input"));
  }
  if (images[0].is_output() || images[0].initializer()) {
    throw Error(ErrorCode::unsupported,
                "an input that is also an output, or has a default, "
                "cannot change its type")
        .at(images[0]);
  }
  return *as_image(images[0]);
}

Type frame_type(const ImageInput& image, const Config& config) {
  const bool packed = config.steps.has(Flag::packed);
  // Two images of one model need not have the same size, so each has its own symbols.
  const auto side = [&](std::int64_t size, const char* symbol) {
    return size > 0 ? Dim(size) : Dim(image.value.name() + symbol);
  };
  return {DataType::uint8,
          {image.value.shape()->front(), packed ? 1 : image.network.channels,
           side(config.source[0], "_rows"),
           packed ? side(3 * config.source[1], "_row_bytes") : side(config.source[1], "_columns")}};
}

// The node gives float32 in NCHW order, and the network may want something else.
Value adapted(Builder& build, Value result, const ImageInput& image, Report& report) {
  if (image.channels_last) {
    result = build.op("Transpose", {result}, {{"perm", {0, 2, 3, 1}}});
    report.notes.emplace_back("added a Transpose, as the network takes its channels last");
  }
  if (const DataType dtype = image.value.dtype(); dtype != DataType::float32) {
    result = build.op("Cast", {result}, {{"to", dtype}});
    report.notes.push_back("added a Cast, as the network takes " + to_string(dtype));
  }
  return result;
}

std::string formula(const Steps& steps, std::int64_t channels) {
  std::string pixels = steps.has(Flag::packed) ? "unpack(image)" : "image";
  if (const Crop& crop = steps.crop; steps.crops()) {
    pixels = fmt::format("crop({}, left {}, top {}, width {}, height {})", pixels, crop.left,
                         crop.top, crop.width, crop.height);
  }
  std::vector<float> stds(steps.scale.begin(), steps.scale.begin() + channels);
  for (float& value : stds) value = 1 / value;
  const std::string normalised = fmt::format(
      "(resize({}, {}x{}) - [{:g}]) / [{:g}]", pixels, steps.target[0], steps.target[1],
      fmt::join(steps.mean.begin(), steps.mean.begin() + channels, ", "), fmt::join(stds, ", "));
  return steps.has(Flag::swap_channels) && channels == 3 ? "bgr_to_rgb(" + normalised + ")"
                                                         : normalised;
}

}  // namespace
}  // namespace preprocessing

Report preproc(Model& model, const PreprocOptions& options) {
  using namespace preprocessing;
  if (options.file.empty()) {
    throw Error(ErrorCode::invalid_argument, spell_option("file") + " is missing");
  }
  const ImageInput image = choose_image(model.graph(), options.input);
  const Config config = read_config(options.file, image.network);
  const Size& target = config.steps.target;
  const Type frame = frame_type(image, config);

  const std::size_t old_nodes = model.graph().node_count();
  const FaultCheck faults(model);
  Transaction transaction(model);
  Builder build = Builder::at_start(model.graph());
  const Value result = add_node(build, image.value, config.steps);
  result.set_type(
      {DataType::float32, {frame.shape()->front(), image.network.channels, target[0], target[1]}});
  Report report{
      .changes = 1,
      .notes = {fmt::format("input {} is now {}", quote(image.value.name()), to_string(frame)),
                printable(result.name()) + " = " + formula(config.steps, image.network.channels)},
      .warnings = config.warnings};
  image.value.replace_uses_with(adapted(build, result, image, report));
  image.value.set_type(frame);
  faults.require_no_new_fault(
      fmt::format("the network cannot take {}x{}; give another 'resize', such as a multiple of 32",
                  target[0], target[1]));
  record_input(image.value, description_of(config.steps, image.network.channels));
  report.counts = {{"nodes", model.graph().node_count() - old_nodes}};
  transaction.commit();
  return report;
}

}  // namespace onnx_surgeon

ONNX_SURGEON_PLUGIN(registry) {
  using onnx_surgeon::PreprocOptions;
  registry
      .add_pass("preproc", "Put a MetaX PreProc node in front, so that the model takes raw pixels",
                onnx_surgeon::preproc)
      .argument("file", &PreprocOptions::file, "The YAML file with mean, std, sizes and flags")
      .option("input", &PreprocOptions::input, "The image input, where the model has several");
  registry.add_operator(onnx_surgeon::preprocessing::custom_operator());
}
