#include "parsed_options.h"

#include <fmt/format.h>

#include <charconv>
#include <set>
#include <utility>

#include "heads/families.h"
#include "inputs.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::nms {
namespace {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

std::vector<std::string> layouts() {
  std::set<std::string> words;
  for (const Family& family : families())
    words.insert(family.layouts.begin(), family.layouts.end());
  return {words.begin(), words.end()};
}

Choices<BoxCoding> codings() {
  return {{"corners", {}},
          {"centre", {.centres = true}},
          {"corners-yx", {.y_first = true}},
          {"centre-yx", {.centres = true, .y_first = true}}};
}

Choices<bool> activations() { return {{"none", false}, {"sigmoid", true}}; }

Choices<BoxUnits> units() {
  return {{"pixels", BoxUnits::pixels}, {"fractions", BoxUnits::fractions}};
}

Choices<Form> forms() {
  return {{"trt-plugin", Form::trt_plugin}, {"onnx", Form::onnx}, {"static", Form::fixed}};
}

Choices<RowContent> mask_sizes() {
  return {{"small", RowContent::soft_masks}, {"full", RowContent::full_masks}};
}

template <class T>
std::vector<std::string> words_of(const Choices<T>& choices) {
  std::vector<std::string> words;
  for (const auto& choice : choices) words.push_back(choice.first);
  return words;
}

template <class T>
std::optional<T> meaning_of(const std::string& word, const Choices<T>& choices) {
  for (const auto& [name, meaning] : choices) {
    if (ascii::lower(word) == name) return meaning;
  }
  return std::nullopt;
}

std::optional<Size> read_size(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto side = [&](std::string_view word) {
    std::int64_t size = 0;
    const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), size);
    if (fault == std::errc() && end == word.data() + word.size() && size > 0 &&
        size <= largest_side)
      return size;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("it must be SIDE or HEIGHTxWIDTH, from 1 to {}, not {}", largest_side,
                            quote(text)));
  };
  const std::size_t cut = text.find_first_of("xX, ");
  return Size{side(text.substr(0, cut)), side(cut == text.npos ? text : text.substr(cut + 1))};
}

std::vector<std::array<double, 2>> read_anchors(std::string_view text) {
  // So that a list can be pasted from a model's YAML file.
  constexpr std::string_view separators = ",;x[] ";
  std::vector<double> sides;
  for (std::size_t at = text.find_first_not_of(separators); at != text.npos;
       at = text.find_first_not_of(separators, at)) {
    const std::string_view word = text.substr(at, text.find_first_of(separators, at) - at);
    double side = 0;
    const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), side);
    const bool fits = side > 0 && side <= largest_side;
    if (fault != std::errc() || end != word.data() + word.size() || !fits) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("each must be a number of pixels above 0 and up to {}, not {}",
                              largest_side, quote(word)));
    }
    sides.push_back(side);
    at += word.size();
  }
  if (sides.size() % 2 != 0 || sides.empty() != text.empty()) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("it must list pairs of width and height, but has {} numbers", sides.size()));
  }
  std::vector<std::array<double, 2>> anchors;
  for (std::size_t i = 0; i < sides.size(); i += 2) anchors.push_back({sides[i], sides[i + 1]});
  return anchors;
}

void check_batch(const std::string& word) {
  Dim batch;
  detail::read_word(word, batch);
  if (batch.number().value_or(1) < 1)
    throw Error(ErrorCode::invalid_argument, "it must be at least 1, not " + word);
}

void check_combination(const AddNmsOptions& options) {
  const std::string pair = spell_option("boxes") + " and " + spell_option("scores");
  if (options.boxes.empty() != options.scores.empty()) {
    throw Error(ErrorCode::invalid_argument, pair + " must be given together");
  }
  for (const auto& [name, is_given] :
       {std::pair("layout", !options.layout.empty()), std::pair("head", !options.head.empty()),
        std::pair("anchors", !options.anchors.empty()),
        std::pair("keypoints", options.keypoints.has_value())}) {
    if (!is_given || options.boxes.empty()) continue;
    throw Error(ErrorCode::invalid_argument,
                spell_option(name) + " cannot be combined with " + pair);
  }
}

}  // namespace

void declare_options(PassDeclaration<AddNmsOptions> pass) {
  using Options = AddNmsOptions;
  pass.validate(check_combination)
      .option(
          "topk", &Options::topk,
          "The most detections for one picture (by default that of the model's own NMS, or 100)")
      .alias("topk-all")
      .range({.min = 1, .max = output_limit})
      .option("iou-thres", &Options::iou_thres,
              "The IoU with a better box at which a box is dropped (by default that of the model's "
              "own NMS, or 0.45)")
      .range({.above = 0, .max = 1})
      .option("conf-thres", &Options::conf_thres,
              "The lowest score that is kept (by default that of the model's own NMS, or 0.25)")
      .range({.min = 0, .max = 1})
      .option("batch-size", &Options::batch_size,
              "The inputs' batch size: a number, or a symbol for any")
      .syntax(check_batch)
      .option("img-size", &Options::img_size, "Fix an open picture size: SIDE or HEIGHTxWIDTH")
      .syntax(read_size)
      .option("background-class", &Options::background_class,
              "A class to ignore, or -1 for none (by default that of the model's own NMS)")
      .range({.min = -1})
      .option("class-agnostic", &Options::class_agnostic,
              "Let boxes suppress those of other classes")
      .option("domain", &Options::domain,
              "The node's domain; may be empty, which ONNX's checker refuses")
      .option("keep-scale-factor", &Options::keep_scale_factor,
              "Keep Paddle's scale_factor input, and give boxes in the original picture's pixels")
      .option("layout", &Options::layout,
              "The family of the head, where the graph does not show it")
      .choices(layouts())
      .option("head", &Options::head, "An output of the head to use, where the model has several")
      .option("anchors", &Options::anchors,
              "Widths and heights in pixels, finest level first, for a head that is not decoded")
      .syntax(read_anchors)
      .option("keypoints", &Options::keypoints,
              "How many points follow each box, where the graph does not show it")
      .range({.min = 0, .max = most_keypoints})
      .option("best-class-only", &Options::best_class_only, "Give each box its best class alone")
      .option("classes", &Options::classes, "Keep only these classes, such as 0,2")
      .range({.min = 0})
      .option("boxes", &Options::boxes, "The value that holds the boxes, for any other detector")
      .option("scores", &Options::scores, "The value that holds the scores, for any other detector")
      .option("box-coding", &Options::box_coding,
              "How boxes are written, where the graph does not show it (yx has y first)")
      .choices(words_of(codings()))
      .option("score-activation", &Options::score_activation,
              "What makes probabilities of the scores, where the graph does not show it")
      .choices(words_of(activations()))
      .option("box-units", &Options::box_units,
              "The boxes' units on the network's input, where the graph does not show it")
      .choices(words_of(units()))
      .option("form", &Options::form,
              "TensorRT's plugin (the default, if the head allows), NonMaxSuppression, or "
              "operators of fixed shapes")
      .choices(words_of(forms()))
      .option("candidates", &Options::candidates,
              "How many of a picture's best candidates are compared, in the static form and for "
              "rotated boxes")
      .range({.min = 1, .max = top_k_limit})
      .option("masks", &Options::masks,
              "Probabilities on a small grid (the default), or uint8 at the picture's size")
      .choices(words_of(mask_sizes()));
}

ParsedOptions parse_options(const AddNmsOptions& options) {
  check_options(options, declare_options);
  return {.options = options,
          .layout = ascii::lower(options.layout),
          .anchors = read_anchors(options.anchors),
          .image_size = read_size(options.img_size),
          .coding = meaning_of(options.box_coding, codings()),
          .sigmoid = meaning_of(options.score_activation, activations()),
          .units = meaning_of(options.box_units, units()),
          .form = meaning_of(options.form, forms()),
          .masks = meaning_of(options.masks, mask_sizes())};
}

}  // namespace onnx_surgeon::nms
