// The lowered EfficientNMS_TRT against a plain statement of what the plugin does.

#include <algorithm>
#include <array>

#include "helpers.h"
#include "onnx_surgeon/passes/lower.h"

namespace onnx_surgeon::test {
namespace {

using Box = std::array<double, 4>;

struct Trial {
  std::int64_t batch = 3;
  std::int64_t boxes = 40;
  std::int64_t classes = 3;
  /// Boxes are [B,N,variants,4], or [B,N,4] for 0.
  std::int64_t variants = 0;
  /// The anchors' batch; 0 for none.
  std::int64_t anchors = 0;
  std::int64_t rows = 25;
  float score = 0.25F;
  float iou = 0.4F;
  std::int64_t background = -1;
  int sigmoid = 0;
  int centres = 0;
  int agnostic = 0;
  bool half = false;
  bool open_shapes = false;
  int opset = 13;
};

double overlap(Box a, Box b) {
  double shared = 1;
  for (const std::size_t i : {0U, 1U}) {
    if (a[i] > a[i + 2]) std::swap(a[i], a[i + 2]);
    if (b[i] > b[i + 2]) std::swap(b[i], b[i + 2]);
    shared *= std::max(0.0, std::min(a[i + 2], b[i + 2]) - std::max(a[i], b[i]));
  }
  const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

Box decoded_box(const Trial& trial, const double* given, const double* anchor) {
  Box box{given[0], given[1], given[2], given[3]};
  for (std::size_t i = 0; anchor != nullptr && i < 4; ++i) {
    box[i] = trial.centres == 0 ? box[i] + anchor[i]
             : i < 2            ? box[i] * anchor[i + 2] + anchor[i]
                                : anchor[i] * std::exp(box[i]);
  }
  if (trial.centres == 0) return box;
  return {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2};
}

struct Detection {
  Box box{};
  double score = 0;
  std::int64_t label = 0;
};

std::vector<Detection> reference(const Trial& trial, const NamedTensors& inputs,
                                 std::int64_t image) {
  const Numbers boxes = inputs[0].second.to_doubles();
  const Numbers scores = inputs[1].second.to_doubles();
  const Numbers anchors = trial.anchors > 0 ? inputs[2].second.to_doubles() : Numbers();
  std::vector<Detection> candidates;
  for (std::int64_t n = 0; n < trial.boxes; ++n) {
    const std::int64_t at = image * trial.boxes + n;
    for (std::int64_t c = 0; c < trial.classes; ++c) {
      double score = scores[at * trial.classes + c];
      if (trial.sigmoid != 0) score = 1 / (1 + std::exp(-score));
      if (score < trial.score || c == trial.background) continue;
      const double* box = &boxes[4 * (trial.variants > 1 ? at * trial.classes + c : at)];
      const double* anchor = anchors.empty() ? nullptr : &anchors[4 * (trial.anchors > 1 ? at : n)];
      candidates.push_back({decoded_box(trial, box, anchor), score, c});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Detection::score);
  candidates.resize(std::min<std::size_t>(candidates.size(), 5000));
  std::vector<Detection> kept;
  for (const Detection& next : candidates) {
    const auto suppresses = [&](const Detection& better) {
      return (trial.agnostic != 0 || better.label == next.label) &&
             overlap(better.box, next.box) >= trial.iou;
    };
    if (std::ssize(kept) < trial.rows && std::ranges::none_of(kept, suppresses))
      kept.push_back(next);
  }
  return kept;
}

Model lone_node(const Trial& trial, const NamedTensors& inputs) {
  const char* real = trial.half ? "float16" : "float";
  std::vector<std::string> declared;
  for (const auto& [name, tensor] : inputs) {
    std::vector<std::string> dims;
    for (const std::int64_t size : tensor.dims()) {
      dims.push_back(trial.open_shapes ? fmt::format("{}{}", name, dims.size())
                                       : std::to_string(size));
    }
    declared.push_back(fmt::format("{}[{}] {}", real, fmt::join(dims, ","), name));
  }
  return parse(
      fmt::format(R"(g ({0}) => (int32[B,1] n, {1}[B,{2},4] b, {1}[B,{2}] s, int32[B,{2}] c) {{
        n, b, s, c = EfficientNMS_TRT<max_output_boxes = {2}, score_threshold = {3:.9f},
          iou_threshold = {4:.9f}, background_class = {5}, score_activation = {6}, box_coding = {7},
          class_agnostic = {8}>(boxes, scores{9}) }})",
                  fmt::join(declared, ", "), real, trial.rows, trial.score, trial.iou,
                  trial.background, trial.sigmoid, trial.centres, trial.agnostic,
                  trial.anchors > 0 ? ", anchors" : ""),
      trial.opset);
}

// Returns how many detections there were.
std::size_t check_lowering(const Trial& trial, const NamedTensors& inputs) {
  Model model = lone_node(trial, inputs);
  lower(model);
  check(model);
  CHECK(model.opset() == std::max(trial.opset, 11));

  std::array<Numbers, 4> want;
  std::size_t total = 0;
  for (std::int64_t image = 0; image < trial.batch; ++image) {
    std::vector<Detection> rows = reference(trial, inputs, image);
    total += rows.size();
    want[0].push_back(static_cast<double>(rows.size()));
    rows.resize(static_cast<std::size_t>(trial.rows));
    for (const Detection& row : rows) {
      want[1].insert(want[1].end(), row.box.begin(), row.box.end());
      want[2].push_back(row.score);
      want[3].push_back(static_cast<double>(row.label));
    }
  }
  const NamedTensors got = run(model, inputs);
  for (std::size_t i = 0; i < want.size(); ++i) {
    CAPTURE(got.at(i).first);
    check_close(got[i].second.to_doubles(), want[i], trial.half ? 2e-3 : 1e-5);
  }
  return total;
}

NamedTensors random_inputs(const Trial& trial) {
  const DataType dtype = trial.half ? DataType::float16 : DataType::float32;
  Ints box_dims{trial.batch, trial.boxes, 4};
  if (trial.variants > 0) box_dims.insert(box_dims.begin() + 2, trial.variants);
  NamedTensors inputs{
      {"boxes", random_tensor(box_dims, 0, trial.anchors > 0 ? 1 : 50, 1, dtype)},
      {"scores", random_tensor({trial.batch, trial.boxes, trial.classes}, -1, 1, 2, dtype)}};
  if (trial.anchors > 0) {
    inputs.emplace_back("anchors", random_tensor({trial.anchors, trial.boxes, 4}, 5, 30, 3, dtype));
  }
  return inputs;
}

TEST_CASE("lowered NMS gives the plugin's detections") {
  const std::vector<std::pair<const char*, Trial>> trials{
      {"plain", {}},
      {"an old opset", {.opset = 9}},
      {"a new opset", {.opset = 21}},
      {"fewer pairs than rows", {.boxes = 2}},
      {"more detections than rows", {.rows = 4}},
      {"one class", {.classes = 1}},
      {"background", {.background = 1}},
      {"logits", {.score = 0.6F, .sigmoid = 1}},
      {"centres", {.centres = 1}},
      {"agnostic", {.agnostic = 1}},
      {"one box for all classes", {.variants = 1}},
      {"a box for each class", {.variants = 3}},
      {"a box for each class, agnostic", {.variants = 3, .agnostic = 1}},
      {"shared corner anchors", {.anchors = 1}},
      {"centre anchors for each picture", {.anchors = 3, .centres = 1}},
      {"anchors and a box for each class", {.variants = 3, .anchors = 1, .centres = 1}},
      {"float16", {.anchors = 1, .centres = 1, .half = true}},
      {"open shapes", {.background = 0, .open_shapes = true}},
      {"open shapes, one box for all classes", {.variants = 1, .open_shapes = true}},
      {"open shapes, a box for each class", {.variants = 3, .open_shapes = true}},
      {"no threshold, and no suppression", {.rows = 200, .score = 0, .iou = 1}},
      {"only the best 5000 compete",
       {.batch = 1, .boxes = 6000, .rows = 4000, .score = 0, .iou = 0.1F}},
  };
  for (const auto& [name, trial] : trials) {
    CAPTURE(name);
    CHECK(check_lowering(trial, random_inputs(trial)) > 0);
  }
}

TEST_CASE("lowered NMS counts a score or an overlap that equals its threshold") {
  const Tensor boxes = Tensor::of<float>({1, 3, 4}, {0, 0, 4, 4, 0, 0, 4, 2, 8, 8, 9, 9});
  const auto found = [&](float score, float iou, const std::vector<float>& scores) {
    return check_lowering({.batch = 1, .boxes = 3, .classes = 1, .score = score, .iou = iou},
                          {{"boxes", boxes}, {"scores", Tensor::of<float>({1, 3, 1}, scores)}});
  };
  CHECK(found(0.25F, 0.5F, {0.9F, 0.8F, 0.25F}) == 2);
  CHECK(found(0.25F, 0.51F, {0.9F, 0.8F, 0.25F}) == 3);
  CHECK(found(0, 0.5F, {0.9F, 0.8F, 0}) == 2);
  CHECK(found(0.95F, 0.5F, {0.9F, 0.8F, 0.25F}) == 0);
}

TEST_CASE("a node that the plugin would refuse is not lowered") {
  const NamedTensors inputs = random_inputs({});
  for (const auto& [trial, words] : {std::pair{Trial{.score = -1}, "score_threshold"},
                                     {Trial{.iou = 0}, "iou_threshold"},
                                     {Trial{.centres = 2}, "box_coding"}}) {
    Model model = lone_node(trial, inputs);
    check_refused(model, [](Model& m) { return lower(m); }, words);
  }
  Model turned = lone_node({}, {inputs[0], {"scores", random_tensor({3, 3, 40}, 0, 1)}});
  check_refused(turned, [](Model& m) { return lower(m); }, "[B,N,C]");
}

}  // namespace
}  // namespace onnx_surgeon::test
