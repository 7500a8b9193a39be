#include "readers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "onnx_surgeon/text.h"

namespace onnx_surgeon::preprocessing {

Reading read_settings(const std::filesystem::path& file, const Request& request) {
  if (ascii::lower(file.string()) == "auto") return read_ultralytics(request);
  const yaml::Node root = yaml::load(file);
  if (!root.is_map() || entry(root, "norm")) return read_own_file(root, request);
  // Paddle's two keys differ only in letter case.
  if (const auto steps = entry(root, "preprocess")) {
    return steps->is_map() ? read_paddlex(root, request) : read_paddle_detection(root, request);
  }
  for (const char* key : {"image_processor", "image_processor_type", "feature_extractor_type",
                          "processor_class", "do_resize", "do_normalize", "image_mean"}) {
    if (entry(root, key)) return read_hugging_face(root, file.parent_path(), request);
  }
  if (entry(root, "model_type")) {
    throw root.error("this describes a model, and not its preprocessing")
        .hint("give the preprocessor_config.json that comes with it");
  }
  return read_own_file(root, request);
}

InputDescription describe_frame(const Request& request) {
  const ChannelOrder plain = request.network.channels == 1 ? ChannelOrder::grey : ChannelOrder::rgb;
  const FrameFormat format = request.format.value_or(FrameFormat{.channels = plain});
  return {.layout = format.layout,
          .channels = format.channels,
          .fit = Fit::stretch,
          .frame_size = request.frame_size};
}

std::optional<yaml::Node> entry(const yaml::Node& map, std::string_view key) {
  for (const yaml::Node& found : map.entries()) {
    if (yaml::same_key(found.key(), key) && !found.is_null()) return found;
  }
  return std::nullopt;
}

std::size_t read_choice(const yaml::Node& node, std::span<const std::string_view> words) {
  const std::vector<yaml::Node> items = node.items();
  const std::string& word = (items.size() == 1 ? items[0] : node).text();
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (yaml::same_key(word, words[i])) return i;
  }
  throw node.error(fmt::format("expected {} or {}, found {}",
                               fmt::join(words.first(words.size() - 1), ", "), words.back(),
                               quote(word)));
}

std::int64_t read_side(const yaml::Node& node) {
  const Ints values = node.integers();
  if (values.size() != 1) {
    throw node.error(fmt::format("expected one length, found {} values", values.size()));
  }
  return read_sides(node)[0];
}

ImageSize read_sides(const yaml::Node& node) {
  const Ints values = node.integers();
  if (values.size() != 1 && values.size() != 2) {
    throw node.error(fmt::format("expected 1 or 2 sides, found {}", values.size()));
  }
  for (const std::int64_t side : values) {
    if (side < 1 || side > largest_side) {
      throw node.error(fmt::format("{} is out of range: a side is 1 to {}", side, largest_side));
    }
  }
  return {values.front(), values.back()};
}

PerChannel read_per_channel(const yaml::Node& node) {
  const std::vector<double> values = node.numbers();
  if (values.size() == 1) return {values[0], values[0], values[0]};
  if (values.size() == 3) return {values[0], values[1], values[2]};
  throw node.error(fmt::format("expected 1 or 3 values, found {}", values.size()))
      .hint("give one value for all channels, or one for each; write decimals with a point");
}

PerChannel read_divisors(const yaml::Node& node) {
  const PerChannel values = read_per_channel(node);
  if (std::ranges::min(values) > 0) return values;
  throw node.error("pixels are divided by it, so it must be more than 0")
      .hint("a std of 1 leaves their scale as it is");
}

ClassNames read_label_list(const yaml::Node& map) {
  ClassNames names;
  if (const auto list = entry(map, "label_list")) {
    for (const yaml::Node& name : list->items()) {
      names.emplace(std::ssize(names), name.is_null() ? "" : name.utf8_text());
    }
  }
  return names;
}

Error unreproducible(const yaml::Node& at, const std::string& step) {
  return at.error("cannot reproduce " + step)
      .hint(
          "if other steps will do for this network, give them in a YAML file of your own, with "
          "the sections 'norm' and 'preproc'");
}

}  // namespace onnx_surgeon::preprocessing
