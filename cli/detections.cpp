#include "detections.h"

#include <algorithm>
#include <cmath>

namespace onnx_surgeon::cli {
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
              "--draw needs a detector's four outputs: count, boxes, scores and classes")
      .hint("end the model with --pass add-nms");
}

// How many of the network's pixels one unit of the boxes is, across and down.
std::array<double, 2> box_unit(const std::vector<Detection>& detections, const Inputs& inputs,
                               Terminal& terminal) {
  const auto is_fraction = [](const Detection& detection) {
    return std::ranges::all_of(detection.box, [](double edge) { return std::abs(edge) < 2; });
  };
  if (!detections.empty() && std::ranges::all_of(detections, is_fraction)) {
    terminal.note("no box reaches 2, so they are drawn as fractions of the image");
    return {inputs.photo->across.network_length, inputs.photo->down.network_length};
  }
  // Paddle's detectors divide their boxes by this input, which is y and then x.
  for (const auto& [name, tensor] : inputs.tensors) {
    if (name != "scale_factor" || tensor.size() < 2) continue;
    const std::vector<double> factors = tensor.to_doubles();
    return {factors[1], factors[0]};
  }
  return {1, 1};
}

}  // namespace

std::vector<Detection> find_detections(const NamedTensors& outputs, const Inputs& inputs,
                                       const ClassNames& names, Terminal& terminal) {
  const auto four = detector_outputs(outputs);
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
  const std::array<double, 2> unit = box_unit(detections, inputs, terminal);
  for (Detection& detection : detections) {
    for (std::size_t edge = 0; edge < 4; ++edge) {
      const Span& span = edge % 2 == 0 ? inputs.photo->across : inputs.photo->down;
      double& place = detection.box[edge];
      place = span.start + place * unit[edge % 2] * span.length / span.network_length;
    }
  }
  return detections;
}

}  // namespace onnx_surgeon::cli
