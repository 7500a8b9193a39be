// A detector's outputs, mapped back onto the image.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "onnx_surgeon/pictures.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon {
namespace {

// Four outputs in a row, whatever their names: int [B,1], [B,K,4], float [B,K] and [B,K].
std::span<const NamedTensors::value_type> detector_outputs(const NamedTensors& outputs) {
  for (std::size_t i = 0; i + 4 <= outputs.size(); ++i) {
    const auto four = std::span(outputs).subspan(i, 4);
    const Ints& boxes = four[1].second.dims();
    if (boxes.size() != 3 || boxes[0] == 0 || boxes[2] != 4) continue;
    const Ints rows{boxes[0], boxes[1]};
    if (is_integer(four[0].second.dtype()) && std::cmp_equal(four[0].second.size(), boxes[0]) &&
        is_floating(four[2].second.dtype()) && four[2].second.dims() == rows &&
        four[3].second.dims() == rows) {
      return four;
    }
  }
  throw Error(ErrorCode::unsupported,
              "the outputs are not a detector's four: count, boxes, scores and classes")
      .hint("end the model with " + spell_pass("add-nms"));
}

std::vector<Detection> rows_of(std::span<const NamedTensors::value_type> four,
                               const ClassNames& names) {
  const std::int64_t count =
      std::clamp<std::int64_t>(four[0].second.to_ints()[0], 0, four[1].second.dims()[1]);
  const std::vector<double> boxes = four[1].second.to_doubles();
  const std::vector<double> scores = four[2].second.to_doubles();
  const Ints categories = four[3].second.cast(DataType::int64).to_ints();
  std::vector<Detection> detections;
  for (std::size_t row = 0; std::cmp_less(row, count); ++row) {
    const auto name = names.find(categories[row]);
    detections.push_back(
        {{}, scores[row], categories[row], name == names.end() ? "" : name->second});
    std::copy_n(&boxes[4 * row], 4, detections.back().box.begin());
  }
  return detections;
}

// Boxes without a description may be scaled in any way by a small input, unless that holds ones.
void require_no_unknown_scale(const Value& boxes, const NamedTensors& inputs) {
  const std::vector<Node> upstream = upstream_of({boxes});
  const std::unordered_set<Node> feeds_boxes(upstream.begin(), upstream.end());
  for (const auto& [name, tensor] : inputs) {
    if (tensor.rank() > 2 || tensor.size() < 2 || !tensor.is_plain()) continue;
    const auto is_one = [](double factor) { return factor == 1; };
    const auto is_upstream = [&](const Use& use) { return feeds_boxes.contains(use.node); };
    if (std::ranges::all_of(tensor.to_doubles(), is_one) ||
        std::ranges::none_of(boxes.graph().input(name).uses(), is_upstream)) {
      continue;
    }
    throw Error(ErrorCode::unsupported,
                "the boxes depend on input " + quote(name) + ", and the model has no record of how")
        .hint("feed it ones, or make the model again from its export with " +
              spell_pass("add-nms"));
  }
}

// Across and down.
std::array<double, 2> divisors(const Graph& graph, const std::string& name,
                               const NamedTensors& inputs) {
  if (name.empty()) return {1, 1};
  const auto fed = std::ranges::find(inputs, name, &NamedTensors::value_type::first);
  const Value value = graph.value(name);
  std::optional<Tensor> factors = value.producer() ? value.constant() : value.initializer();
  if (fed != inputs.end()) factors = fed->second;
  if (!factors || factors->size() < 2) {
    throw Error(ErrorCode::not_found,
                "the boxes are divided by " + quote(name) + ", whose two factors were not given");
  }
  const std::vector<double> y_then_x = factors->to_doubles();
  return {y_then_x[1], y_then_x[0]};
}

bool is_fractional(const Detection& detection) {
  return std::ranges::all_of(detection.box, [](double edge) { return std::abs(edge) < 2; });
}

}  // namespace

Detections read_detections(const Model& model, const FedImage& fed, const NamedTensors& inputs,
                           const NamedTensors& outputs, const ClassNames& names) {
  const auto four = detector_outputs(outputs);
  Detections result{rows_of(four, names.empty() ? class_names(model.metadata()) : names)};
  if (result.found.empty()) return result;

  const Value boxes = model.graph().output(four[1].first);
  const std::optional<BoxDescription> described = describe_boxes(boxes);
  if (!described) require_no_unknown_scale(boxes, inputs);
  BoxDescription meaning = described.value_or(BoxDescription());
  if (meaning.units == BoxUnits::unknown && std::ranges::all_of(result.found, is_fractional)) {
    meaning.units = BoxUnits::fractions;
    result.warnings.emplace_back("no box reaches 2, so they are taken as fractions of the image");
  }
  const auto whole = meaning.units == BoxUnits::fractions ? std::array{1.0, 1.0} : fed.network_size;
  if (!fed.region || !whole) {
    throw Error(ErrorCode::unsupported,
                "the model crops or resizes the image and has no record of how, so its boxes "
                "cannot be placed")
        .hint("make it again from its export with " + spell_pass("preproc", "FILE"));
  }
  const auto factors = divisors(model.graph(), meaning.divided_by, inputs);
  for (Detection& detection : result.found) {
    for (std::size_t edge = 0; edge < 4; ++edge) {
      const std::size_t axis = edge % 2;
      double& place = detection.box[edge];
      place =
          (*fed.region)[axis] + place * factors[axis] * (*fed.region)[2 + axis] / (*whole)[axis];
    }
  }
  return result;
}

}  // namespace onnx_surgeon
