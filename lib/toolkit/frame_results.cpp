#include "onnx_surgeon/frame_results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "onnx_surgeon/edits.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/text.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon {
namespace {

struct Described {
  Value output;
  BoxDescription description;
};

bool is_fitted(const Value& input) {
  const auto description = describe_input(input);
  return description && description->fit;
}

/// A record may have outlived the shape that it was written for.
void require_rows_of(RowContent holds, const Value& output, const Shape& shape) {
  const auto ends_in = [&](std::int64_t size) {
    return shape.back().size().value_or(size) == size;
  };
  std::string_view needed;
  if (holds == RowContent::corners) {
    if (shape.size() != 3 || !ends_in(4)) needed = "corners, [B,K,4]";
  } else if (holds == RowContent::rotated) {
    if (shape.size() != 3 || !ends_in(5)) needed = "rotated boxes, [B,K,5]";
  } else if (holds == RowContent::keypoints) {
    if (shape.size() != 4 || !(ends_in(2) || ends_in(3))) needed = "keypoints, [B,K,P,2 or 3]";
  } else if (shape.size() != 4) {
    needed = "masks, [B,K,H,W]";
  }
  if (needed.empty()) return;
  throw Error(ErrorCode::shape_mismatch,
              fmt::format("it has the shape {}, and its record says that it holds {}",
                          to_string(shape), needed))
      .at(output)
      .hint("make the model again from its export, or correct or remove that record");
}

std::vector<Described> results_to_map(const Graph& graph, Value frame, const Inference& facts) {
  const auto from_frame = downstream_of(graph, {frame});
  std::vector<Described> found;
  for (const Value& output : graph.outputs()) {
    if (!from_frame.contains(output) || facts.declarable_type(output).rank() < 3U) continue;
    const auto description = describe_boxes(output);
    if (!description || description->units == BoxUnits::frame) continue;
    if (description->units == BoxUnits::unknown) {
      throw Error(ErrorCode::unsupported,
                  "the model does not show whether these are pixels or fractions, so they cannot "
                  "be mapped to the frame")
          .at(output)
          .hint("end the model as it was exported with " + spell_pass("add-nms") + " and " +
                spell_option("box-units", "pixels") + " or fractions");
    }
    require_rows_of(description->holds, output, *facts.declarable_type(output).shape());
    found.push_back({output, *description});
  }
  return found;
}

class Mapper {
 public:
  Mapper(Value frame, const Inference& facts, Report& report)
      : graph_(frame.graph()),
        frame_(frame),
        facts_(facts),
        report_(report),
        build_(Builder::at_end(graph_)),
        write_(build_),
        mapping_(write_, facts, frame) {}

  void map(const std::vector<Described>& results) {
    std::vector<Value> outputs = graph_.outputs();
    std::vector<Value> heirs;
    heirs.reserve(results.size());
    for (const auto& [output, description] : results) {
      Value value = output;
      if (facts_.dtype(value) != DataType::float32) value = write_.cast(value, DataType::float32);
      if (!description.divided_by.empty()) require_batch_of_frames(output);
      if (description.holds == RowContent::corners)
        value = undivided(value, description.divided_by);
      Value heir = mapped(value, description, facts_.declarable_type(output));
      if (heir == output) heir = write_.op("Identity", {heir});
      heirs.push_back(heir);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Value old = results[i].output;
      ValueInfo info(old);
      info.type = type_of(heirs[i], old, results[i].description.holds);
      old.rename(graph_.unique_name(info.name + "_in_network"));
      info.give_to(heirs[i]);
      std::ranges::replace(outputs, old, heirs[i]);
    }
    graph_.set_outputs(outputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      record_boxes(heirs[i], {.units = BoxUnits::frame, .holds = results[i].description.holds});
    }
    write_.finish();
  }

 private:
  Type type_of(Value heir, Value old, RowContent holds) const {
    auto shape = facts_.declarable_type(old).shape();
    if (holds != RowContent::full_masks) return {DataType::float32, shape};
    const Shape found = facts_.declarable_type(heir).shape().value_or(Shape(4));
    return {DataType::uint8, Shape{(*shape)[0], (*shape)[1], found[2], found[3]}};
  }

  Value mapped(Value value, const BoxDescription& description, const Type& type) {
    switch (description.holds) {
      case RowContent::corners:
        return mapping_.corners(value, description.units);
      case RowContent::rotated:
        return mapping_.rotated(value, description.units);
      case RowContent::keypoints:
        return mapping_.keypoints(value, type.shape()->back().size().value_or(2),
                                  description.units);
      case RowContent::soft_masks:
        return mapping_.spanning(value);
      case RowContent::full_masks:
        break;
    }
    return write_.cast(write_.op("Greater", {mapping_.planes(value), write_.real(0.5)}),
                       DataType::uint8);
  }

  /// Each frame has factors of its own.
  void require_batch_of_frames(Value boxes) const {
    const auto frames = frame_.shape()->front().size();
    const auto lists = facts_.declarable_type(boxes).shape()->front().size();
    if (!frames || !lists || frames == lists) return;
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("its batch is {}, and that of the frames is {}", *lists, *frames))
        .at(boxes);
  }

  /// Puts one pair, y then x, for each picture in the place of an input, and returns that.
  Value compute_input(Value input, Value pair) {
    const Value shape = write_.concat({write_.sizes(facts_, frame_, {0}), write_.integers({2})}, 0);
    const Value rows = write_.cast(write_.op("Expand", {pair, shape}), input.dtype());
    report_.notes.push_back("input " + quote(input.name()) + " is now computed from the frame");
    input.replace_uses_with(rows);
    graph_.remove_input(input);
    return rows;
  }

  /// The boxes in the network's pixels, with Paddle's two inputs supplied.
  Value undivided(Value boxes, const std::string& divisor) {
    // A head that decodes by these inputs takes the picture to fill the network's input. Where it
    // does not, the head is told that the padded picture is the original.
    const bool fills = describe_input(frame_)->fit == Fit::stretch;
    if (const Value sizes = graph_.find_value("im_shape");
        sizes && sizes.is_input() && !sizes.initializer()) {
      compute_input(sizes, mapping_.placement().network);
    }
    if (divisor.empty()) return boxes;
    Value& factors = factors_[divisor];
    if (!factors) factors = graph_.value(divisor);
    if (factors.is_input())
      factors = compute_input(factors, fills ? mapping_.scale() : write_.reals({1, 1}));
    const Value pairs = write_.reshape(write_.cast(factors, DataType::float32), {-1, 1, 2});
    return write_.mul(boxes, write_.gather(pairs, 2, {1, 0, 1, 0}));
  }

  Graph& graph_;
  Value frame_;
  const Inference& facts_;
  Report& report_;
  Builder build_;
  Formula write_;
  FrameMapping mapping_;
  std::map<std::string, Value> factors_;
};

}  // namespace

Value frame_behind(const std::vector<Value>& values) {
  if (values.empty()) return {};
  const Graph& graph = values.front().graph();
  for (const Value& input : graph.required_inputs()) {
    if (!is_fitted(input)) continue;
    const auto reached = downstream_of(graph, {input});
    if (std::ranges::any_of(values, [&](const Value& value) { return reached.contains(value); }))
      return input;
  }
  return {};
}

Report map_results_to_frame(Model& model, Value frame) {
  if (!is_fitted(frame)) return {};
  const Inference facts(model);
  const std::vector<Described> results = results_to_map(model.graph(), frame, facts);
  if (results.empty()) return {};
  Report report{.changes = results.size(),
                .notes = {"results are in pixels of the frame " + quote(frame.name())}};
  Transaction transaction(model);
  Mapper(frame, facts, report).map(results);
  model.graph().sort();
  transaction.commit();
  return report;
}

}  // namespace onnx_surgeon
