#include "request.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "inputs.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::nms {
namespace {

void require_option(bool holds, std::string_view flag, const std::string& rule) {
  if (!holds) throw Error(ErrorCode::invalid_argument, fmt::format("--{} {}", flag, rule));
}

template <class T>
std::optional<T> choice(std::string_view flag, const std::string& word, std::string_view usual,
                        std::initializer_list<std::pair<std::string_view, T>> choices) {
  if (word.empty()) return std::nullopt;
  for (const auto& [name, meaning] : choices) {
    if (ascii::lower(word) == ascii::lower(name)) return meaning;
  }
  throw Error(ErrorCode::invalid_argument,
              fmt::format("--{} must be {}, not {}", flag, usual, quote(word)));
}

std::optional<Size> read_size(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto side = [&](std::string_view word) {
    std::int64_t size = 0;
    const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), size);
    require_option(fault == std::errc() && end == word.data() + word.size() && size > 0 &&
                       size <= largest_side,
                   "img-size",
                   fmt::format("must be SIDE or HEIGHTxWIDTH, from 1 to {}, not {}", largest_side,
                               quote(text)));
    return size;
  };
  const std::size_t cut = text.find_first_of("xX, ");
  return Size{side(text.substr(0, cut)), side(cut == text.npos ? text : text.substr(cut + 1))};
}

void check_numbers(const AddNmsOptions& options) {
  const std::int64_t topk = options.topk.value_or(1);
  const float iou = options.iou_thres.value_or(1);
  const float score = options.conf_thres.value_or(1);
  require_option(topk >= 1 && topk <= output_limit, "topk",
                 fmt::format("must be from 1 to {}, not {}", output_limit, topk));
  require_option(iou > 0 && iou <= 1, "iou-thres",
                 fmt::format("must be above 0 and at most 1, not {}", iou));
  require_option(score >= 0 && score <= 1, "conf-thres",
                 fmt::format("must be from 0 to 1, not {}", score));
  require_option(options.batch_size.value_or(1) >= 1, "batch-size", "must be at least 1");
  require_option(options.background_class.value_or(-1) >= -1, "background-class",
                 "must be a class, or -1 for none");
  require_option(std::ranges::all_of(options.classes, [](std::int64_t c) { return c >= 0; }),
                 "classes", "cannot be negative");
}

}  // namespace

Request read_request(const AddNmsOptions& options) {
  check_numbers(options);
  require_option(options.boxes.empty() == options.scores.empty(), "boxes",
                 "and --scores must be given together");
  require_option(options.boxes.empty() || options.layout.empty(), "layout",
                 "cannot be combined with --boxes and --scores");
  constexpr BoxCoding corners;
  constexpr BoxCoding centre{.centres = true};
  using enum Layout;
  return {
      .options = options,
      .layout = choice<Layout>("layout", options.layout,
                               "ppyoloe, picodet, yolov5, yolov6, yolov7, yolov8, yolo11 or yolox",
                               {{"ppyoloe", ppyoloe},
                                {"picodet", picodet},
                                {"yolov5", yolov5},
                                {"yolov6", yolov5},
                                {"yolov7", yolov7},
                                {"yolov8", yolov8},
                                {"yolo11", yolov8},
                                {"yolov11", yolov8},
                                {"yolox", yolox}}),
      .image_size = read_size(options.img_size),
      .coding = choice<BoxCoding>("box-coding", options.box_coding,
                                  "corners, centre, corners-yx or centre-yx",
                                  {{"corners", corners},
                                   {"corner", corners},
                                   {"xyxy", corners},
                                   {"0", corners},
                                   {"centre", centre},
                                   {"center", centre},
                                   {"xywh", centre},
                                   {"1", centre},
                                   {"corners-yx", {.y_first = true}},
                                   {"centre-yx", {.centres = true, .y_first = true}}}),
      .sigmoid = choice<bool>("score-activation", options.score_activation, "none or sigmoid",
                              {{"none", false},
                               {"0", false},
                               {"false", false},
                               {"sigmoid", true},
                               {"1", true},
                               {"true", true}})};
}

}  // namespace onnx_surgeon::nms
