// The forms `onnx` and `static`, which compute in float32 whatever the head's type.

#include <algorithm>

#include "../inputs.h"
#include "endings.h"
#include "masks.h"
#include "row_gathers.h"
#include "selection.h"

namespace onnx_surgeon::nms {
namespace {

Scored competing_scores(RowFormula& write, const Head& head, const EndingSettings& settings) {
  // The number of classes may be a guess from the metadata, where the model gives each box's.
  Scored scored = head.classes ? scored_boxes(write, head.scores, head.classes, -1)
                               : scored_pairs(write, head.scores);
  if (settings.best_class_only) scored = best_class(write, scored);
  return without_classes(write, probabilities(write, scored, head.sigmoid),
                         settings.parameters.background_class, settings.classes);
}

BoxTable boxes_of_head(RowFormula& write, const Head& head) {
  BoxTable table = box_table(write, head.boxes, write.facts().type(head.boxes).rank().value_or(0));
  if (head.angles) {
    table.boxes = write.concat({table.boxes, write.as(head.angles, DataType::float32)}, 2);
  } else if (head.coding.centres) {
    table.boxes = to_corners(write, table.boxes);
  }
  return table;
}

Rows select(RowFormula& write, const Head& head, const BoxTable& table,
            const EndingSettings& settings) {
  const Scored scored = competing_scores(write, head, settings);
  const Parameters& parameters = settings.parameters;
  const float threshold = parameters.score_threshold;
  if (head.is_final) return best_rows(write, scored, parameters.max_output_boxes, threshold);
  if (settings.candidates == 0)
    return suppress_by_operator(write, table, scored, parameters, false);

  const std::int64_t count = pairs_up_to(write, scored, settings.candidates);
  const Rows candidates =
      (settings.form == Form::fixed ? best_rows : rows_needed)(write, scored, count, threshold);
  return suppress_by_matrix(write, table, candidates, parameters, static_cast<bool>(head.angles));
}

Result keypoints_of(RowFormula& write, const Head& head, const Rows& rows, std::int64_t count) {
  const Value taken = write.as(write.take(head.keypoints, rows.positions), DataType::float32);
  const Value kept = write.zero_unless(write.is_present(rows.scores), taken, 3, DataType::float32);
  return {"det_keypoints",
          write.reshape(kept, {0, 0, head.keypoint_count, head.keypoint_width}),
          {count, head.keypoint_count, head.keypoint_width},
          DataType::float32,
          RowContent::keypoints};
}

/// The height and width of the network's input, as int64[2].
Value network_sides(RowFormula& write) {
  const Graph& graph = write.builder().graph();
  if (const Size size = picture_size(graph); size[0] > 0 && size[1] > 0)
    return write.integers({size[0], size[1]});
  const std::vector<Value> pictures = picture_inputs(graph);
  const auto axes =
      pictures.size() == 1 && pictures[0].shape() ? image_axes(*pictures[0].shape()) : std::nullopt;
  if (!axes) {
    throw Error(ErrorCode::unsupported,
                "masks need the size of the picture, and no one input is an image");
  }
  return write.sizes(
      write.facts(), pictures[0],
      {static_cast<std::int64_t>(axes->height), static_cast<std::int64_t>(axes->width)});
}

Result masks_of(RowFormula& write, const Head& head, const Rows& rows,
                const std::vector<Result>& usual, const EndingSettings& settings, Value frame) {
  std::optional<FrameMapping> mapping;
  if (frame) mapping.emplace(write, write.facts(), frame);
  const MaskParts parts{.coefficients = write.as(write.take(head.mask_coefficients, rows.positions),
                                                 DataType::float32),
                        .prototypes = write.as(head.prototypes, DataType::float32),
                        .boxes = usual[1].value,
                        .units = head.units,
                        .network = mapping ? mapping->network_size() : network_sides(write),
                        .counts = settings.form == Form::fixed ? Value() : usual[0].value};
  const bool is_full = settings.masks == RowContent::full_masks;
  const Value masks = write_masks(write, parts, settings.masks, mapping ? &*mapping : nullptr);
  const Shape found = write.facts().declarable_type(masks).shape().value_or(Shape(4));
  return {"det_masks",
          masks,
          {settings.parameters.max_output_boxes, found[2], found[3]},
          is_full ? DataType::uint8 : DataType::float32,
          settings.masks,
          mapping.has_value()};
}

}  // namespace

std::vector<Result> end_in_standard_operators(Graph& graph, const Head& head,
                                              const EndingSettings& settings, Value frame) {
  const Inference facts(graph.model());
  Builder build = Builder::at_end(graph);
  RowFormula write(build, facts);
  const BoxTable table = boxes_of_head(write, head);
  const Rows rows = select(write, head, table, settings);
  const std::int64_t count = settings.parameters.max_output_boxes;
  std::vector<Result> results =
      usual_results(detections(write, table, rows), count, DataType::float32);
  if (head.angles) {
    results[1].shape.back() = 5;
    results[1].holds = RowContent::rotated;
  }
  if (head.keypoints) results.push_back(keypoints_of(write, head, rows, count));
  if (head.prototypes) results.push_back(masks_of(write, head, rows, results, settings, frame));
  std::vector<Value> values(results.size());
  std::ranges::transform(results, values.begin(), &Result::value);
  respell_row_gathers(values);
  return results;
}

}  // namespace onnx_surgeon::nms
