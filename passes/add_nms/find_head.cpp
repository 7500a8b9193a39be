#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "head.h"
#include "labels.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::nms {
namespace {

constexpr std::size_t candidates_shown = 4;
// Values near the outputs, in which candidates are looked for.
constexpr std::size_t candidates_tried = 200;

void refuse_other_tasks(const Labels& labels) {
  const auto refuse = [](const char* kind, const char* why) {
    throw refusal(fmt::format("the metadata says that this is {} model; {}", kind, why));
  };
  if (labels.task == "segment") refuse("a segmentation", "masks cannot follow their boxes");
  if (labels.task == "pose") refuse("a pose", "keypoints cannot follow their boxes");
  if (labels.task == "obb") refuse("an oriented-box", "the node compares upright boxes only");
  if (labels.nms_free) refuse("an NMS-free", "its results are final");
}

// Exporters end each output in a copy, quantisers in an integer, and `exclude_nms` in a sum.
Value end_of(Value output, const ConcreteFacts& concrete) {
  Value end = look_through(output, {"Identity", "QuantizeLinear"});
  const auto sum = look_through(end, relabels).producer_if("ReduceSum");
  if (!sum || std::ranges::any_of(concrete.shape(output), [](std::int64_t n) { return n != 1; })) {
    return end;
  }
  end = sum->input(0);
  while (concrete.shape(end).size() < 3) {
    const auto node = end.producer();
    if (!node || !(relabels(*node) || node->is("ReduceSum"))) break;
    end = node->input(0);
  }
  return end;
}

std::string listing(const std::vector<Value>& values, const ConcreteFacts& concrete,
                    std::size_t most) {
  std::vector<std::string> words;
  for (const Value& value : values | std::views::take(most))
    words.push_back(concrete.describe(value));
  if (values.size() > most) words.emplace_back("...");
  return words.empty() ? "none" : fmt::format("{}", fmt::join(words, ", "));
}

Error unsure(const HeadContext& context, const std::vector<Node>& upstream) {
  const ConcreteFacts& concrete = context.concrete;
  std::vector<Value> boxes;
  std::vector<Value> scores;
  for (const Node& node : upstream | std::views::take(candidates_tried)) {
    const Value value = node.output();
    const Ints shape = value ? concrete.shape(value) : Ints();
    if (shape.size() != 3 || concrete.column(value, 0, 0).is_fixed) continue;
    if (concrete.column(value, 0, 0).is_probability()) {
      scores.push_back(value);
    } else if (shape[1] == 4 || shape[2] == 4) {
      const Geometry geometry = concrete.geometry(value, shape[2] == 4 ? 2 : 1);
      if (geometry == Geometry::unknown || is_decoded(geometry)) boxes.push_back(value);
    }
  }
  const auto fault = concrete.fault();
  return Error(ErrorCode::unsupported,
               fmt::format("cannot find decoded boxes and their scores; the outputs are {}; "
                           "candidates for boxes: {}; candidates for scores: {}{}",
                           listing(context.graph.outputs(), concrete, 2 * candidates_shown),
                           listing(boxes, concrete, candidates_shown),
                           listing(scores, concrete, candidates_shown),
                           fault ? "; the input size may be wrong (see " +
                                       spell_option("img-size") + "): " + *fault
                                 : ""))
      .hint("name them with " + spell_option("boxes") + " and " + spell_option("scores") +
            " (and " + spell_option("background-class") + ", if there is one), or give a " +
            spell_option("layout"));
}

// One tensor for each level, as [B,anchors,H,W,5+C] or [B,anchors*(5+C),H,W].
bool are_raw_levels(const std::vector<Value>& ends, const ConcreteFacts& concrete) {
  return ends.size() > 1 && std::ranges::all_of(ends, [&](const Value& end) {
           const Ints shape = concrete.shape(end);
           return shape.size() >= 4 && shape[1] % 3 == 0 && shape[1] == concrete.shape(ends[0])[1];
         });
}

}  // namespace

Head find_head(const HeadContext& context) {
  if (!context.parsed.options.boxes.empty()) return named_head(context);
  refuse_other_tasks(read_labels(context.graph.model().metadata()));
  if (auto head = head_before_nms(context)) return *head;

  const std::vector<Node> upstream = upstream_of(context.graph.outputs());
  if (std::ranges::any_of(upstream, [](const Node& node) { return node.is("TopK"); })) {
    throw refusal(
        "the model picks its own best results with TopK, as NMS-free detectors "
        "(YOLOv10, RT-DETR) do, so they are final");
  }
  std::vector<Value> ends;
  for (const Value& output : context.graph.outputs())
    ends.push_back(end_of(output, context.concrete));
  for (const auto finder : {picodet_head, paired_head, fused_head}) {
    if (auto head = finder(context, ends)) return *head;
  }
  if (are_raw_levels(ends, context.concrete)) {
    throw refusal(
        "the outputs are raw levels, and the anchors that would decode them are not in "
        "the file; export it again with decoding (for YOLOv7, the exporter's grid option)");
  }
  throw unsure(context, upstream);
}

}  // namespace onnx_surgeon::nms
