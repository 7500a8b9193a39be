#include "onnx_surgeon/passes/preproc.h"

#include <fmt/format.h>

#include <algorithm>

#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/frame_results.h"
#include "onnx_surgeon/passes/postproc.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/spelling.h"
#include "post_node.h"
#include "readers.h"
#include "standard.h"
#include "summary.h"
#include "vendor_layers.h"

namespace onnx_surgeon {
namespace preprocessing {
namespace {

constexpr auto frame_formats = std::to_array<std::pair<std::string_view, FrameFormat>>({
    {"rgb", {PixelLayout::interleaved, ChannelOrder::rgb}},
    {"bgr", {PixelLayout::interleaved, ChannelOrder::bgr}},
    {"rgb-planar", {PixelLayout::planar, ChannelOrder::rgb}},
    {"bgr-planar", {PixelLayout::planar, ChannelOrder::bgr}},
    {"nv12", {PixelLayout::nv12, ChannelOrder::rgb}},
    {"i420", {PixelLayout::i420, ChannelOrder::rgb}},
});

ImageSize read_frame_size(const std::string& word) {
  const Shape shape = parse_shape(ascii::lower(word));
  const auto is_side = [](const Dim& dim) { return dim.size() > 0 && dim.size() <= largest_side; };
  if (shape.size() == 2 && std::ranges::all_of(shape, is_side)) {
    return {shape[0].size().value(), shape[1].size().value()};
  }
  throw Error(
      ErrorCode::invalid_argument,
      fmt::format("expected HEIGHTxWIDTH, each 1 to {}, not {}", largest_side, quote(word)));
}

void declare_preproc_options(PassDeclaration<PreprocOptions> pass) {
  std::vector<std::string> frames;
  frames.reserve(frame_formats.size());
  for (const auto& [name, format] : frame_formats) frames.emplace_back(name);
  pass.argument("file", &PreprocOptions::file,
                "What the network wants: auto for Ultralytics' metadata, preprocessor_config.json, "
                "infer_cfg.yml, inference.yml, or a YAML file of your own")
      .option("frame", &PreprocOptions::frame,
              "What the caller feeds, as uint8: [B,H,W,3], planar [B,3,H,W], or YUV [B,1.5H,W]")
      .choices(frames)
      .option("frame-size", &PreprocOptions::frame_size,
              "HEIGHTxWIDTH; without it, the model takes frames of any size")
      .syntax(read_frame_size)
      .option("input", &PreprocOptions::input, "The image input, where the model has several");
}

Reading read_options(const PreprocOptions& options, const NetworkInput& network) {
  if (options.description) {
    if (!options.file.empty() || !options.frame.empty() || !options.frame_size.empty()) {
      throw Error(
          ErrorCode::invalid_argument,
          fmt::format("a description takes the place of {}, {} and {}", spell_option("file"),
                      spell_option("frame"), spell_option("frame-size")));
    }
    Reading reading{.description = *options.description};
    if (!options.description->resize && std::ranges::min(network.size) > 0) {
      reading.description.resize = network.size;
    }
    return reading;
  }
  if (options.file.empty()) {
    throw Error(ErrorCode::invalid_argument, spell_option("file") + " is missing");
  }
  check_options(options, declare_preproc_options);
  Request request{.network = network};
  for (const auto& [name, format] : frame_formats) {
    if (name == ascii::lower(options.frame)) request.format = format;
  }
  if (!options.frame_size.empty()) request.frame_size = read_frame_size(options.frame_size);
  return read_settings(options.file, request);
}

void provide_opset(Model& model, int needed, Report& report) {
  const int before = model.opset();
  if (before >= needed) return;
  // A model that holds only custom nodes need not import ONNX's own operators.
  if (before == 0) return model.set_opset("", needed);
  set_opset(model, {.version = needed, .keep_ir_version = true});
  report.notes.push_back(fmt::format("raised the opset from {} to {}", before, needed));
}

/// Hands `pictures`, which are float32 [B,C,H,W], to those that read `stand_in`.
void feed_network(Builder& build, Value pictures, const NetworkInput& network, Value stand_in,
                  Report& report) {
  if (network.channels_last) {
    pictures = build.op("Transpose", {pictures}, {{"perm", {0, 2, 3, 1}}});
    report.notes.emplace_back("added a Transpose, as the network takes its channels last");
  }
  if (const DataType dtype = stand_in.dtype(); dtype != DataType::float32) {
    pictures = build.op("Cast", {pictures}, {{"to", dtype}});
    report.notes.push_back("added a Cast, as the network takes " + to_string(dtype));
  }
  stand_in.replace_uses_with(pictures);
}

}  // namespace
}  // namespace preprocessing

Report preproc(Model& model, const PreprocOptions& options) {
  using namespace preprocessing;
  const NetworkInput network = choose_image(model.graph(), options.input);
  Reading reading = read_options(options, network);
  const Plan plan =
      reading.node ? Plan{.description = reading.description, .network = reading.description.resize}
                   : make_plan(reading.description, network);
  const Value frame = network.value;
  const Dim batch = frame.shape()->front();
  Graph& graph = model.graph();

  Transaction transaction(model);
  Report report{.changes = 1};
  if (!reading.node) provide_opset(model, opset_for(plan), reading.report);
  const std::size_t old_nodes = graph.node_count();
  const FaultCheck faults(model);
  // The network reads a stand-in while its input becomes a frame, which several new nodes may read.
  const Value stand_in = graph.add_input(graph.unique_name("stand_in"), frame.type());
  frame.replace_uses_with(stand_in);
  frame.set_type(frame_type(plan.description, batch, frame.name()));
  InputDescription record = plan.description;
  if (reading.node) record.frame_size.reset();
  record_input(frame, record);

  Builder build = Builder::at_start(graph);
  Formula formula(build);
  const Value result =
      reading.node ? add_node(build, frame, *reading.node) : write_standard(formula, frame, plan);
  result.rename(graph.unique_name("pre_process_output"));
  if (const auto& size = plan.network) {
    result.set_type({DataType::float32, {batch, network.channels, (*size)[0], (*size)[1]}});
  }
  report.notes = {fmt::format("input {} is now {}: {}", quote(frame.name()),
                              to_string(frame.type()), frame_text(plan.description)),
                  printable(result.name()) + " = " +
                      (reading.node ? node_formula_text(plan.description) : formula_text(plan))};
  feed_network(build, result, network, stand_in, report);
  graph.remove_input(stand_in);
  formula.finish();
  faults.require_no_new_fault(
      fmt::format("the network cannot take {}; give another 'resize', such as a multiple of 32",
                  size_text(plan.network.value_or(ImageSize{-1, -1}))));
  report.counts = {{"nodes", graph.node_count() - old_nodes}};
  report.append(reading.report);

  if (!reading.classes.empty() && !model.metadata().find("names")) {
    set_class_names(model, reading.classes);
    report.notes.push_back("stored " + counted(reading.classes.size(), "class name"));
  }
  report.append(map_results_to_frame(model, frame));
  transaction.commit();
  return report;
}

}  // namespace onnx_surgeon

ONNX_SURGEON_PLUGIN(registry) {
  using namespace onnx_surgeon;
  preprocessing::declare_preproc_options(registry.add_pass(
      "preproc", "Make the model take a camera's frames, and resize and normalise them itself",
      preproc));
  registry
      .add_pass("postproc", "Put a MetaX PostProc node behind, so that the model gives raw pixels",
                postproc)
      .argument("file", &PostprocOptions::file, "The YAML file with a postproc section")
      .option("output", &PostprocOptions::output,
              "The picture, where the model has several outputs");
  registry.add_operator(preprocessing::custom_operator());
  registry.add_operator(preprocessing::post_operator());
  preprocessing::add_vendor_layers(registry);
}
