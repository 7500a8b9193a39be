// What add-nms reads from the graph about boxes, scores and the NMS that it replaces.

#include "detectors.h"
#include "onnx_surgeon/passes/preproc.h"
#include "onnx_surgeon/passes/set_shapes.h"

namespace onnx_surgeon::test {
namespace {

std::string suppression(const std::string& boxes = "corners", const std::string& score = "0.125") {
  return fmt::format(
      R"( each = Constant<value = int64[1] {{30}}>()  iou = Constant<value = float[1] {{0.75}}>()
      least = Constant<value = float[1] {{{}}}>()
      picked = NonMaxSuppression({}, by_class, each, iou, least) )",
      score, boxes);
}

/// Top-k, the thresholds for IoU and score, and the background class.
std::string settings_after(Model model, const AddNmsOptions& options = {}) {
  add_nms(model, options);
  const Node node = model.graph().node("batched_nms");
  return fmt::format("{} {} {} {}", node.int_attribute("max_output_boxes", 0),
                     node.float_attribute("iou_threshold", 0),
                     node.float_attribute("score_threshold", 0),
                     node.int_attribute("background_class", -2));
}

TEST_CASE("a replaced NMS hands on its settings, unless options override them") {
  const auto ending_in = [](const std::string& nodes) {
    return detector(
        distance_head() + suppression() +
            "one = Constant<value = int64 {1}>()  labels = Gather<axis = 1>(picked, one) " + nodes,
        {"out"});
  };
  CHECK(settings_after(ending_in("out = Identity(labels)")) == "90 0.75 0.125 -1");
  CHECK(settings_after(
            ending_in("k = Constant<value = int64[1] {12}>()  out, i = TopK(labels, k)")) ==
        "12 0.75 0.125 -1");
  const Model with_background = ending_in("apart = Sub(labels, one)  out = NonZero(apart)");
  CHECK(settings_after(with_background.clone()) == "90 0.75 0.125 1");
  CHECK(
      settings_after(with_background.clone(),
                     {.topk = 5, .iou_thres = 0.5F, .conf_thres = 0.25F, .background_class = -1}) ==
      "5 0.5 0.25 -1");
  check_nms_refused(ending_in("out = Add(labels, one)"), "renumbers");
  CHECK(settings_after(detector(distance_head(), {"corners", "by_class"})) == "100 0.45 0.25 -1");
}

TEST_CASE("an inherited score threshold rises to what the plugin can take") {
  const Model model = detector(distance_head() + suppression("corners", "0.001"), {"picked"});
  CHECK(settings_after(model.clone()) == "90 0.75 0.007 -1");
  CHECK_THAT(joined(fed_by(model).report.warnings), ContainsSubstring("0.001 to 0.007"));
}

TEST_CASE("a threshold that is known only at run time must be given") {
  const Model model = detector(distance_head() + R"(each = Constant<value = int64[1] {30}>()
      iou = ReduceMax<keepdims = 0>(scale_factor)  picked = NonMaxSuppression(corners, by_class, each, iou))",
                               {"picked"});
  check_nms_refused(model.clone(), "--iou-thres");
  CHECK(settings_after(model.clone(), {.iou_thres = 0.5F}) == "90 0.5 0.007 -1");
}

TEST_CASE("boxes with y first come out with x first") {
  const Model model = detector(distance_head(3, true) + suppression(), {"picked"});
  Numbers want = value_of(model, "corners");
  for (std::size_t i = 0; i < want.size(); i += 2) std::swap(want[i], want[i + 1]);
  CHECK(fed_by(model).boxes == want);

  const Model hidden =
      detector(distance_head(3, true) + "b = Tanh(corners)" + suppression("b"), {"picked"});
  check_nms_refused(hidden.clone(), "x or y comes first");
  CHECK(fed_by(hidden, {.box_coding = "corners"}).boxes == value_of(hidden, "b"));
  CHECK(fed_by(hidden, {.box_coding = "corners-yx"}).boxes[0] == value_of(hidden, "b")[1]);
}

TEST_CASE("fractions are not called pixels") {
  const Model model =
      detector(distance_head() + "side = Constant<value = float {64}>()  b = Div(corners, side)",
               {"b", "by_class"});
  CHECK_THAT(joined(fed_by(model).report.notes), ContainsSubstring("boxes are fractions"));
}

TEST_CASE("what the graph contradicts or does not show is refused, whatever the options") {
  const auto named = [](const char* boxes, const char* scores, const char* coding = "",
                        const char* activation = "") {
    return AddNmsOptions{
        .boxes = boxes, .scores = scores, .box_coding = coding, .score_activation = activation};
  };
  const std::vector<std::tuple<std::string, AddNmsOptions, std::string>> cases{
      {"", named("corners", "by_class", "centre"), "two corners"},
      {"", named("corners", "by_class", "corners-yx"), "x comes first"},
      {"", named("corners", "by_class", "", "sigmoid"), "probabilities already"},
      {"", named("corners", "logits"), "no Sigmoid"},
      {"", named("corners", "logits", "", "none"), "no Sigmoid"},
      {"", named("reach", "by_class", "corners"), "not decoded"},
      {"b = Tanh(corners)", named("b", "by_class"), "--box-coding"},
      {"s = Tanh(by_class)", named("corners", "s"), "--score-activation"},
      {"i = ArgMax<axis = 2>(class_rows)  s = Cast<to = 1>(i)", named("corners", "s", "", "none"),
       "an index"},
      {"s = Concat<axis = 2>(class_rows, low)", named("corners", "s", "", "none"), "keypoints"},
      {R"(best = ReduceMax<axes = [2]>(class_rows)  i = ArgMax<axis = 2>(class_rows)  c = Cast<to = 1>(i)
          out = Concat<axis = 2>(corners, best, c))",
       {.layout = "ppyoloe"},
       "an index"},
      {"out = Concat<axis = 2>(corners, class_rows)", {.layout = "yolov5"}, "contradicts"},
      {R"(three = Constant<value = int64[3] {3,1,1}>()  b = Tile(corners, three)
          s = Transpose<perm = [1,0,2]>(by_class)  out = NonMaxSuppression(b, s))",
       {},
       "not the batch"},
  };
  for (const auto& [nodes, options, words] : cases) {
    CAPTURE(nodes, words);
    const bool has_out = options.boxes.empty();
    check_nms_refused(
        detector(distance_head() + nodes, {has_out ? "out" : options.scores}, {1, 3, 32, 64}),
        words, options);
  }
}

TEST_CASE("the batch can be changed through both vendors' nodes") {
  const TempDir dir;
  write_file(dir / "p.yaml", "norm: {mean: 0, std: 255}");
  Model model = detector(distance_head(), {"corners", "by_class"}, {1, 3, 32, 64});
  add_nms(model, {.topk = 5});
  preproc(model, {.file = dir / "p.yaml"});
  Model pair = model.clone();
  CHECK(set_shapes(pair, {.batch = "2"}).warnings.empty());

  const Tensor pictures = random_tensor({2, 3, 32, 64}, 0, 255, 1, DataType::uint8);
  const Numbers pixels = pictures.to_doubles();
  const Tensor second =
      Tensor::of_doubles(DataType::uint8, {1, 3, 32, 64},
                         Numbers(pixels.begin() + std::ssize(pixels) / 2, pixels.end()));
  const Numbers both = run(pair, {{"image", pictures}}).at(1).second.to_doubles();
  check_close({both.begin() + 20, both.end()},
              run(model, {{"image", second}}).at(1).second.to_doubles());
}

}  // namespace
}  // namespace onnx_surgeon::test
