#include "efficient_nms.h"

#include <algorithm>
#include <string>

#include "onnx_surgeon/spelling.h"
#include "scale_factor.h"

namespace onnx_surgeon::nms {
namespace {

constexpr int first_opset_with_scatter_nd = 11;
constexpr int first_opset_with_cast_like = 15;

void require(bool holds, const std::string& rule) {
  if (!holds) throw Error(ErrorCode::invalid_model, rule);
}

// Whether the shape may be one of `forms`, in which -1 stands for any size.
bool may_be(const std::optional<Shape>& shape, const std::vector<Ints>& forms) {
  const auto fits = [](const Dim& dim, std::int64_t size) {
    return size < 0 || dim.size().value_or(size) == size;
  };
  return !shape || std::ranges::any_of(forms, [&](const Ints& form) {
    return std::ranges::equal(*shape, form, fits);
  });
}

void check_shapes(const Node& node, const Inference& facts) {
  const auto check = [&](std::size_t index, const std::vector<Ints>& forms, const char* needed) {
    const Value input = node.input(index);
    if (may_be(facts.shape(input), forms)) return;
    throw Error(ErrorCode::shape_mismatch,
                "it is " + to_string(facts.type(input)) + ", but the node needs " + needed)
        .at(input);
  };
  check(1, {{-1, -1, -1}, {-1, -1, -1, 1}}, "scores [B,N,C] or [B,N,C,1]");
  const auto& scores = facts.shape(node.input(1));
  const std::int64_t count = scores ? (*scores)[1].size().value_or(-1) : -1;
  const std::int64_t classes = scores ? (*scores)[2].size().value_or(-1) : -1;
  check(0, {{-1, count, 4}, {-1, count, 1, 4}, {-1, count, classes, 4}},
        "boxes [B,N,4], [B,N,1,4] or [B,N,C,4] for its scores [B,N,C]");
  const std::int64_t batch = scores ? scores->front().size().value_or(-1) : -1;
  check(2, {{1, count, 4}, {batch, count, 4}}, "anchors [1,N,4] or [B,N,4]");
}

std::vector<Type> infer_types(const Node& node, const Inference& facts) {
  const Parameters parameters = read_node(node, facts);
  const auto& shape = facts.shape(node.input(0));
  return result_types(shape ? shape->front() : Dim(), parameters.max_output_boxes,
                      real_type(node, facts));
}

int minimum_opset(const Node& node, const Inference& facts) {
  read_node(node, facts);
  return real_type(node, facts) == DataType::undefined ? first_opset_with_cast_like
                                                       : first_opset_with_scatter_nd;
}

std::optional<BoxDescription> describe_node(const Node& node) {
  return node.input(0) ? description_of(node.input(0), BoxUnits::unknown) : std::nullopt;
}

}  // namespace

Attributes to_attributes(const Parameters& parameters) {
  // class_agnostic is always written: left out, it takes the value of the node made before.
  return {{"plugin_version", std::string("1")},
          {"plugin_namespace", std::string()},
          {"background_class", parameters.background_class},
          {"max_output_boxes", parameters.max_output_boxes},
          {"score_threshold", parameters.score_threshold},
          {"iou_threshold", parameters.iou_threshold},
          {"score_activation", parameters.sigmoid},
          {"box_coding", parameters.centres},
          {"class_agnostic", parameters.class_agnostic}};
}

Parameters read_node(const Node& node, const Inference& facts) {
  require(node.input(0) && node.input(1) && node.input_count() <= 3 &&
              node.output_count() == output_names.size(),
          "it needs boxes, scores and optionally anchors, and has four outputs");
  if (node.has_attribute_references()) {
    throw Error(ErrorCode::unsupported, "its attributes come from the function's caller")
        .hint("run " + spell_pass("inline") + " first");
  }
  const Parameters defaults;
  const std::int64_t box_coding = node.int_attribute("box_coding", 0);
  const Parameters parameters{
      .score_threshold = node.float_attribute("score_threshold", defaults.score_threshold),
      .iou_threshold = node.float_attribute("iou_threshold", defaults.iou_threshold),
      .max_output_boxes = node.int_attribute("max_output_boxes", defaults.max_output_boxes),
      .background_class = node.int_attribute("background_class", defaults.background_class),
      .sigmoid = node.int_attribute("score_activation", 0) != 0,
      .centres = box_coding == 1,
      .class_agnostic = node.int_attribute("class_agnostic", 0) != 0};
  require(parameters.score_threshold >= 0, "score_threshold must be 0 or more");
  require(parameters.iou_threshold > 0, "iou_threshold must be more than 0");
  require(parameters.max_output_boxes > 0 && parameters.max_output_boxes <= output_limit,
          "max_output_boxes must be from 1 to " + std::to_string(output_limit));
  require(box_coding == 0 || box_coding == 1, "box_coding must be 0 or 1");
  check_shapes(node, facts);
  return parameters;
}

std::vector<Type> result_types(const Dim& batch, std::int64_t rows, DataType dtype) {
  return {{DataType::int32, {batch, 1}},
          {dtype, {batch, rows, 4}},
          {dtype, {batch, rows}},
          {DataType::int32, {batch, rows}}};
}

DataType real_type(const Node& node, const Inference& facts) {
  for (const Value& value : {node.input(0), node.input(1)}) {
    if (facts.dtype(value) != DataType::undefined) return facts.dtype(value);
  }
  return node.output(1) ? node.output(1).dtype() : DataType::undefined;
}

CustomOperator custom_operator() {
  return {.op_type = op_type,
          .infer = infer_types,
          .minimum_opset = minimum_opset,
          .lower = write_suppression,
          .batched_inputs = 2,
          .describe_boxes = describe_node,
          .other_lowerings = {
              {.summary = "write it in fixed shapes, as add-nms's form 'static' does",
               .write = write_fixed_suppression,
               .caveat = "in fixed shapes, only the best " + std::to_string(top_k_limit) +
                         " candidates of a picture compete, where the plugin takes " +
                         std::to_string(candidate_limit)}}};
}

}  // namespace onnx_surgeon::nms
