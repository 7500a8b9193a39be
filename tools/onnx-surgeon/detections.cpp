#include "detections.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "files.h"

namespace onnx_surgeon::cli {
namespace {

ClassNames names_in_lines(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  ClassNames names;
  for (std::int64_t category = 0; !text.empty(); ++category) {
    const std::string_view line = text.substr(0, text.find('\n'));
    names[category] = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return names;
}

// Exporters write a Python dictionary or list, {0: 'person', 1: "dog's toy"}, or the same in JSON.
ClassNames names_in_literal(std::string_view text) {
  ClassNames names;
  std::int64_t category = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char opening = text[at];
    if (opening >= '0' && opening <= '9') {
      const char* end = std::from_chars(&text[at], text.data() + text.size(), category).ptr;
      at = static_cast<std::size_t>(end - text.data()) - 1;
    } else if (opening == '\'' || opening == '"') {
      std::string word;
      for (++at; at < text.size() && text[at] != opening; ++at) {
        if (text[at] == '\\' && at + 1 < text.size()) ++at;
        word += text[at];
      }
      if (at + 1 < text.size() && text[at + 1] == ':') {
        std::from_chars(word.data(), word.data() + word.size(), category);
      } else if (category < INT64_MAX) {
        names[category++] = word;
      }
    }
  }
  return names;
}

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

ClassNames class_names(const Model& model, const std::string& file) {
  if (!file.empty()) return names_in_lines(read_bytes(file, std::size_t{16} << 20U));
  return names_in_literal(model.metadata().find("names").value_or(""));
}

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
