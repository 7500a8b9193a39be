// Feeding images and reading detections, by the records that preproc and add-nms leave.

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "onnx_surgeon/onnx_surgeon.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

constexpr auto bgr_crop =
    "norm: {mean: 127.5, std: 127.5}\n"
    "preproc: {crop: [288, 0, 288, 192], control: [1, 0, 0, 0, 1]}";

Step preproc_step(const TempDir& dir, const char* yaml) {
  write_file(dir / "p.yaml", yaml);
  return {"preproc", {{"file", dir / "p.yaml"}}};
}

Model edited(Model model, const std::vector<Step>& steps) {
  Pipeline(steps).run(model);
  return from_bytes(to_bytes(model));
}

Model deployed(const char* yaml, const Settings& nms = {}) {
  const TempDir dir;
  return edited(load(testdata("detector.onnxtxt")), {preproc_step(dir, yaml), {"add-nms", nms}});
}

Model without_records(Model model) {
  Metadata metadata = model.metadata();
  std::erase_if(metadata.properties,
                [](const auto& entry) { return entry.first.starts_with("onnx_surgeon."); });
  model.set_metadata(metadata);
  return model;
}

/// Each detection in the test scene as its class's name and its rounded edges.
std::vector<std::string> seen_by(const Model& model, NamedTensors inputs = {},
                                 const FeedOptions& options = {}) {
  const Value input = model.graph().inputs().at(0);
  const FedImage fed = feed_image(load_image(testdata("scene.png")), input, options);
  inputs.emplace_back(input.name(), fed.tensor);
  std::vector<std::string> seen;
  for (const Detection& each : read_detections(model, fed, inputs, run(model, inputs)).found) {
    Ints edges;
    for (const double edge : each.box) edges.push_back(std::lround(edge));
    seen.push_back(each.name + to_string(edges));
  }
  return seen;
}

}  // namespace

TEST_CASE("channels are first or last by one rule") {
  CHECK(image_axes({"B", 3, "H", 3})->channels == 1);
  CHECK(image_axes({"B", "H", "W", 1})->channels_last());
  CHECK(image_axes({"B", "C", 8, 8})->height == 2);
  CHECK_FALSE(image_axes({"B", 8, 8, 8}));
  CHECK_FALSE(image_axes({3, 8, 8}));
}

TEST_CASE("class names are read from Python's and JSON's literals") {
  const auto names = [](const char* text) {
    return class_names({.properties = {{"names", text}}});
  };
  const ClassNames two{{0, "a, b"}, {1, "dog's"}};
  CHECK(names(R"({0: 'a, b', 1: "dog's"})") == two);
  CHECK(names(R"({"1": "dog's", "0": "a, b"})") == two);
  CHECK(names(R"(['a, b', 'dog\'s'])") == two);
  CHECK(names(R"(["caf\u00e9"])") == ClassNames{{0, "café"}});
  CHECK(names("{1: 'a', -1: 'none'}") == ClassNames{{-1, "none"}, {1, "a"}});
  CHECK(names("['a', 'b").empty());
  CHECK(names("the 'usual' ones").empty());
}

TEST_CASE("an image is drawn on, saved and read back") {
  Image image(40, 30);
  draw_detections(image, {{.box = {5, 15, 30, 25}, .score = 1}});
  CHECK(image.at(5, 20)[0] == 255);
  CHECK(image.at(15, 20)[0] == 0);
  const TempDir dir;
  save_png(image, dir / "a.png");
  CHECK(load_image(dir / "a.png") == image);
  CHECK(error_of([&] { save_png(image, dir / "absent/a.png"); }).code() == ErrorCode::io);
}

TEST_CASE("preproc and add-nms record what they did") {
  const Model model = deployed(bgr_crop);
  CHECK(model.metadata().find("onnx_surgeon.image.v1:image") ==
        R"({"layout":"planar","channels":"bgr","crop":[288,0,288,192],"resize":[128,192],)"
        R"("mean":[127.5,127.5,127.5],"std":[127.5,127.5,127.5]})");
  CHECK(model.metadata().find("onnx_surgeon.boxes.v1:det_boxes") == R"({"units":"pixels"})");
  const TempDir dir;
  save(model, dir / "m.onnxtxt");
  CHECK(load(dir / "m.onnxtxt").metadata() == model.metadata());
}

TEST_CASE("the records survive other passes") {
  const std::vector<std::string> expected = seen_by(deployed(bgr_crop));
  // The scene's blue disc, and the part of a green shape that the crop leaves.
  REQUIRE(expected == std::vector<std::string>{"green[288,63,363,159]", "blue[423,45,531,153]"});
  CHECK(seen_by(deployed(bgr_crop), {}, {.channels = ChannelOrder::rgb}) != expected);

  const TempDir dir;
  write_file(
      dir / "all.yaml",
      "name: all\ndomain: all\nmerge: true\noperators: [op: [Cast, Slice, Sub, Mul, Gather]]");
  const Step partition{"partition", {{"target", dir / "all.yaml"}}};
  const Step rename{
      "rename", {{"from", "image"}, {"to", "det_boxes"}, {"from", "det_boxes"}, {"to", "image"}}};
  for (const std::vector<Step>& steps : std::vector<std::vector<Step>>{
           {{"lower"}, {"simplify"}},
           {{"lower"}, partition},
           {{"lower"}, rename},
           {{"lower"}, {"set-shapes", {{"shape", "1x3x384x576"}}}},
           {{"lower"}, {"extract", {{"add-output", "pre_process_output"}}}}}) {
    INFO(steps.back().pass);
    CHECK(seen_by(edited(deployed(bgr_crop), steps)) == expected);
  }
  const Model half = edited(deployed(bgr_crop), {{"lower"}, {"fp16"}});
  CHECK(describe_input(half.graph().input("image"))->channels == ChannelOrder::bgr);
}

TEST_CASE("a record goes with its value") {
  const Model tail = edited(deployed(bgr_crop), {{"extract", {{"input", "pre_process_output"}}}});
  CHECK_FALSE(tail.metadata().find("onnx_surgeon.image.v1:image"));
  CHECK(describe_boxes(tail.graph().output("det_boxes"))->units == BoxUnits::pixels);

  Model twins = deployed("norm: {mean: 127.5, std: 127.5}");
  merge(twins, deployed(bgr_crop));
  const std::vector<Value> inputs = twins.graph().inputs();
  CHECK(describe_input(inputs.at(0))->channels == ChannelOrder::rgb);
  CHECK(twins.metadata().find("onnx_surgeon.image.v1:" + inputs.at(1).name()) ==
        deployed(bgr_crop).metadata().find("onnx_surgeon.image.v1:image"));
  CHECK(describe_boxes(twins.graph().outputs().at(5))->units == BoxUnits::pixels);

  // The other model's input has this one's name, and its record does not describe this one.
  Model chain = parse("g (uint8[1,3,H,W] image) => (uint8[1,3,H,W] y) { y = Identity(image) }", 13);
  merge(chain, deployed(bgr_crop), {.connect = {"y=image"}});
  CHECK_FALSE(describe_input(chain.graph().input("image")));
  CHECK(error_of([&] { seen_by(chain); }).code() == ErrorCode::invalid_argument);
}

TEST_CASE("lowering takes a resize that it leaves out from the record") {
  const Model node = deployed("norm: {mean: 127.5, std: 127.5}\npreproc: {hw: [128, 192]}");
  CHECK(describe_input(node.graph().input("image"))->resize);
  const Model lowered = edited(node.clone(), {{"lower"}});
  CHECK_FALSE(describe_input(lowered.graph().input("image"))->resize);
  CHECK(seen_by(lowered) == seen_by(node));
}

TEST_CASE("without records, plugins describe their own nodes, and else the caller is asked") {
  const std::vector<std::string> expected = seen_by(deployed(bgr_crop));
  CHECK(seen_by(without_records(deployed(bgr_crop))) == expected);
  CHECK(seen_by(edited(without_records(deployed(bgr_crop)), {{"lower"}})) == expected);

  for (const Step& last : {Step{"cleanup"}, Step{"partition", {{"target", "bnns"}}}}) {
    const Model mute = without_records(edited(deployed(bgr_crop), {{"lower"}, last}));
    const Error unordered = error_of([&] { seen_by(mute); });
    CHECK(unordered.code() == ErrorCode::invalid_argument);
    CHECK(unordered.hint().find("bgr") != std::string::npos);
    CHECK(error_of([&] { seen_by(mute, {}, {.channels = ChannelOrder::bgr}); }).code() ==
          ErrorCode::unsupported);
  }
}

TEST_CASE("one channel that the model unpacks may be packed colours") {
  const Model mute = without_records(edited(
      deployed("norm: {mean: 127.5, std: 127.5}\npreproc: {hw: [128, 192], control: [0, 0, 0, 1]}"),
      {{"lower"}}));
  CHECK(error_of([&] { seen_by(mute); }).hint().find("grey") != std::string::npos);
  CHECK(seen_by(mute, {}, {.channels = ChannelOrder::rgb}).size() == 5);
}

TEST_CASE("boxes that are divided by an input are scaled back") {
  const auto factors = [](const char* name, float y, float x) {
    return NamedTensors{{name, Tensor::of<float>({1, 2}, {y, x})}};
  };
  const auto scaled = [] { return deployed(bgr_crop, {{"keep-scale-factor", "true"}}); };
  const std::vector<std::string> expected = seen_by(deployed(bgr_crop));
  const Step rename{"rename", {{"from", "scale_factor"}, {"to", "s"}}};
  CHECK(seen_by(edited(scaled(), {{"lower"}, rename}), factors("s", 0.5, 4)) == expected);
  CHECK(seen_by(edited(scaled(), {{"freeze-input", {{"value", "scale_factor=2,4"}}}})) == expected);
  CHECK(seen_by(without_records(scaled()), factors("scale_factor", 0.5, 4)) == expected);

  const Model mute = edited(without_records(scaled()), {{"lower"}});
  CHECK(seen_by(mute, factors("scale_factor", 1, 1)) == expected);
  CHECK(error_of([&] { seen_by(mute, factors("scale_factor", 0.5, 4)); }).code() ==
        ErrorCode::unsupported);
}

TEST_CASE("a record that is malformed, or no longer fits, is refused") {
  Model model = parse("g (uint8[1,3,8,8] x) => (uint8[1,3,8,8] y) { y = Identity(x) }");
  const Value x = model.graph().input("x");
  const InputDescription own{
      .channels = ChannelOrder::bgr, .crop = CropBox{1, 2, 3, 4}, .mean = {0.1F}};
  record_input(x, own);
  CHECK(describe_input(x) == own);
  CHECK(error_of([&] { record_input(x, {.layout = PixelLayout::packed}); }).code() ==
        ErrorCode::shape_mismatch);
  x.set_type({DataType::uint8, {1, 3, 4, 4}});
  CHECK(error_of([&] { describe_input(x); }).code() == ErrorCode::invalid_model);

  const std::string start = R"({"layout":"planar","channels":"rgb",)";
  for (const std::string& text :
       {std::string("[]"), start, start + R"("flip":true})", start + R"("crop":[0,0,1]})",
        start + R"("resize":[0,1]})", start + R"("mean":"x"})", std::string(R"({"layout":1})"),
        start + R"("crop":[9223372036854775807,0,1,1]})", std::string(100'000, '[')}) {
    INFO(text.substr(0, 80));
    model.set_metadata({.properties = {{"onnx_surgeon.image.v1:x", text}}});
    CHECK(error_of([&] { describe_input(x); }).code() == ErrorCode::invalid_model);
  }
  model.set_metadata({.properties = {{"onnx_surgeon.image.v2:x", "{}"}}});
  CHECK(error_of([&] { describe_input(x); }).code() == ErrorCode::unsupported);
}

}  // namespace onnx_surgeon::test
