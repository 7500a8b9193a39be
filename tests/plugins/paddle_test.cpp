#include "detectors.h"
#include "onnx_surgeon/passes/lower.h"
#include "onnx_surgeon/passes/preproc.h"

namespace onnx_surgeon::test {
namespace {

using Names = std::vector<std::string>;

const std::string own_nms = R"( top = Constant<value = int64[1] {100}>()
    two = Constant<value = int64 {2}>()  picked = NonMaxSuppression(judged, by_class, top)
    at = Gather<axis = 1>(picked, two)  out = Gather<axis = 1>(divided, at) )";

Model without_nms(int classes = 3) {
  return detector(distance_head(classes) + scale_division(), {"divided", "by_class"});
}

TEST_CASE("add-nms finds the boxes and scores in every Paddle ending") {
  const auto [ending, outputs, divides] = GENERATE(table<std::string, Names, bool>({
      {"judged = Identity(divided)" + own_nms, {"out"}, true},
      {R"(one = Constant<value = float[1] {1}>()  x1, y1, x2, y2 = Split<axis = 2>(divided)
          x3 = Add(x2, one)  y3 = Add(one, y2)  judged = Concat<axis = 2>(x1, y1, x3, y3))" +
           own_nms,
       {"out"},
       true},
      {"out, n = Paddle.MultiClassNMS<keep_top_k = 9, nms_threshold = 0.5, score_threshold = "
       "0.1>(divided, by_class)",
       {"out", "n"},
       true},
      {R"(shared = Unsqueeze<axes = [2]>(divided)
          n, b, s, c = Paddle.BatchedNMSDynamic_TRT<keepTopK = 9, iouThreshold = 0.5, scoreThreshold = 0.1>(shared, class_rows))",
       {"b", "n"},
       true},
      {R"(flat = Constant<value = int64[1] {-1}>()  p = Reshape(divided, flat)  a = ReduceSum(p)
          q = Reshape(by_class, flat)  b = ReduceSum(q))",
       {"a", "b"},
       true},
      {R"(flat = Constant<value = int64[1] {-1}>()  p = ReduceSum(divided)  a = Reshape(p, flat)
          q = ReduceSum<keepdims = 0>(by_class)  b = Reshape(q, flat))",
       {"b", "a"},
       true},
      {"a = Identity(divided)  b = Identity(by_class)", {"a", "b"}, true},
      {"", {"by_class", "corners"}, false},
      {"out = Concat<axis = 2>(corners, class_rows)", {"out"}, false},
  }));
  const int classes = GENERATE(1, 4);
  CAPTURE(ending, classes);
  const Model model = detector(distance_head(classes) + scale_division() + ending, outputs);

  const Fed fed = fed_by(model);
  CHECK(!fed.centres);
  CHECK(fed.boxes == value_of(model, "corners"));
  CHECK(fed.scores == value_of(model, "class_rows"));
  CHECK_THAT(joined(fed.report.notes), ContainsSubstring("pixels of the network's input") &&
                                           ContainsSubstring("removed input 'scale_factor'"));
  CHECK(fed_by(model, {.keep_scale_factor = true}).boxes ==
        value_of(model, divides ? "divided" : "corners"));
}

TEST_CASE("Paddle's scores are by class even with as many classes as boxes") {
  const Model model = without_nms(42);
  CHECK(fed_by(model).scores == value_of(model, "class_rows"));
}

TEST_CASE("an input that decoding needs stays") {
  const Model model = detector(distance_head() + scale_division() + R"(
      extent = Reciprocal(divisor)  scaled = Mul(corners, extent)  clipped = Min(scaled, extent)
      picked = NonMaxSuppression(clipped, by_class))",
                               {"picked"});
  const Fed fed = fed_by(model, {.topk = 5, .box_coding = "corners"});
  CHECK(fed.boxes == value_of(model, "clipped"));
  CHECK_THAT(joined(fed.report.notes), ContainsSubstring("original picture"));
}

Model picodet(const Shape& image) {
  std::string nodes = "flat = Constant<value = int64[3] {0, 0, -1}>()";
  Names outputs;
  for (const int stride : {16, 8}) {
    // Eight classes, and two bins for each side: both kinds of tensor have one shape.
    nodes += layer(fmt::format("c{}", stride), 8, stride) +
             layer(fmt::format("r{}", stride), 8, stride) +
             fmt::format(
                 R"(p{0} = Sigmoid(c{0})  pf{0} = Reshape(p{0}, flat)  rf{0} = Reshape(r{0}, flat)
        s{0} = Transpose<perm = [0,2,1]>(pf{0})  d{0} = Transpose<perm = [0,2,1]>(rf{0}) )",
                 stride);
    outputs.insert(outputs.end(), {fmt::format("d{}", stride), fmt::format("s{}", stride)});
  }
  return detector(nodes + "bins = Concat<axis = 1>(d8, d16)  scores = Concat<axis = 1>(s8, s16)",
                  outputs, image);
}

TEST_CASE("add-nms decodes PicoDet's raw heads") {
  const Model model = picodet({"B", 3, "H", "W"});
  check_nms_refused(model.clone(), "--img-size");
  const Fed fed = fed_by(model, {.img_size = "32x64"});
  CHECK(fed.scores == value_of(model, "scores"));

  const Numbers bins = value_of(model, "bins");
  Numbers want;
  for (std::size_t i = 0; i < bins.size() / 2; ++i) {
    const std::size_t box = i / 4 % 40;
    const std::size_t stride = box < 32 ? 8 : 16;
    const std::size_t cell = i % 2 == 0 ? box % 32 % (64 / stride) : box % 32 / (64 / stride);
    const double reach = 1 / (1 + std::exp(bins[2 * i] - bins[2 * i + 1]));
    want.push_back((static_cast<double>(cell) + 0.5 + (i % 4 < 2 ? -reach : reach)) *
                   static_cast<double>(stride));
  }
  check_close(fed.boxes, want);
}

TEST_CASE("strides follow the network's size, and not the camera's") {
  const TempDir dir;
  const std::string geometry =
      GENERATE("{hw: [64, 128]}", "{control: [0, 0, 0, 1]}",
               "{hw: [64, 128], crop: [0, 0, 64, 32], control: [0,0,0,1,1]}");
  write_file(dir / "p.yaml", "norm: {mean: 0, std: 255}\npreproc: " + geometry);
  Model model = picodet({"B", 3, 32, 64});
  preproc(model, {.file = dir / "p.yaml"});
  if (GENERATE(false, true)) lower(model);
  CHECK_THAT(joined(add_nms(model).notes), ContainsSubstring("strides [8,16]"));
}

TEST_CASE("add-nms writes its options into the node") {
  Model model = without_nms();
  model.graph().value("corners").rename("det_boxes");
  model.graph().value("by_class").set_type({DataType::float32, {-1, 80, 7}});
  add_nms(model, {.topk = 7,
                  .iou_thres = 0.5F,
                  .conf_thres = 0.125F,
                  .batch_size = 2,
                  .background_class = 1,
                  .class_agnostic = true,
                  .domain = "TRT"});
  check(model);
  const Node node = model.graph().node("batched_nms");
  CHECK(node.domain() == "TRT");
  CHECK(node.attributes() == Attributes{{"plugin_version", std::string("1")},
                                        {"plugin_namespace", std::string()},
                                        {"background_class", 1},
                                        {"max_output_boxes", 7},
                                        {"score_threshold", 0.125},
                                        {"iou_threshold", 0.5},
                                        {"score_activation", 0},
                                        {"box_coding", 0},
                                        {"class_agnostic", 1}});
  Names outputs;
  for (const Value& output : model.graph().outputs())
    outputs.push_back(output.name() + " " + to_string(output.type()));
  CHECK(outputs == Names{"num_dets int32[2,1]", "det_boxes float32[2,7,4]",
                         "det_scores float32[2,7]", "det_classes int32[2,7]"});
  check_nms_refused(std::move(model), "already");
}

TEST_CASE("add-nms names a wrong option") {
  const auto [options, words] = GENERATE(table<AddNmsOptions, std::string>({
      {{.topk = 0}, "--topk"},
      {{.iou_thres = 45}, "--iou-thres"},
      {{.conf_thres = -1}, "--conf-thres"},
      {{.batch_size = 0}, "--batch-size"},
      {{.img_size = "big"}, "--img-size: it must be"},
      {{.img_size = "64"}, "exported for [B,3,32,64]"},
      {{.background_class = 3}, "classes are 0 to 2"},
      {{.layout = "yolov99"}, "--layout"},
      {{.classes = {0, 3}}, "--classes has 3"},
      {{.boxes = "corners"}, "together"},
      {{.boxes = "cornres", .scores = "by_class"}, "'corners'"},
      {{.boxes = "by_class", .scores = "corners"}, "--boxes 'by_class'"},
      {{.boxes = "corners", .scores = "four"}, "no axis for the 42 boxes"},
      {{.box_coding = "polar"}, "--box-coding"},
  }));
  check_nms_refused(without_nms(), words, options);
}

TEST_CASE("--batch-size changes a fixed batch, unless pictures would mix") {
  const auto ending_in = [](const std::string& nodes) {
    return detector(distance_head() + nodes, {"boxes", "by_class"}, {1, 3, 32, 64});
  };
  const Numbers want = value_of(without_nms(), "corners");
  for (const char* nodes :
       {"boxes = Identity(corners)",
        "one = Constant<value = int64[3] {1, -1, 4}>()  boxes = Reshape(corners, one)"}) {
    CHECK(fed_by(ending_in(nodes), {.batch_size = 2}).boxes == want);
  }
  check_nms_refused(
      ending_in("all = Constant<value = int64 {0}>()  boxes = CumSum(corners, all)"),
      "--batch-size",
      {.batch_size = 2, .boxes = "boxes", .scores = "by_class", .box_coding = "corners"});
}

TEST_CASE("the toy detector finds the toy picture's five shapes") {
  const TempDir dir;
  const ProgramResult edited =
      run_program({"--pass", "preproc=" + testdata("preproc.yaml").string(), "--pass", "add-nms",
                   testdata("detector.onnxtxt"), dir / "out.onnx"});
  REQUIRE(edited.status == 0);
  const ProgramResult ran =
      run_program({"run", dir / "out.onnx", "--input", "image=" + testdata("scene.png").string(),
                   "--output-dir", dir.path()});
  REQUIRE(ran.status == 0);
  CHECK(read_file(dir / "num_dets.npy").ends_with(std::string_view("\5\0\0\0", 4)));
}

}  // namespace
}  // namespace onnx_surgeon::test
