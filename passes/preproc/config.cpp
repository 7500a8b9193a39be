#include "config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnx_surgeon/yaml.h"

namespace onnx_surgeon::preprocessing {
namespace {

constexpr std::int64_t largest_side = 65536;

void warn(Config& config, const yaml::Node& at, const std::string& text) {
  config.warnings.push_back(at.place() + ": " + text);
}

// A key with no value counts as left out.
std::optional<yaml::Node> given(const yaml::Fields& fields, std::string_view key) {
  auto found = fields.find(key);
  return found && !found->items().empty() ? found : std::nullopt;
}

bool all_equal(const std::array<float, 3>& values) {
  return values[0] == values[1] && values[1] == values[2];
}

std::array<double, 3> per_channel(const yaml::Node& node) {
  const std::vector<double> values = node.numbers();
  if (values.size() == 1) return {values[0], values[0], values[0]};
  if (values.size() == 3) return {values[0], values[1], values[2]};
  throw node.error(fmt::format("expected 1 or 3 values, found {}", values.size()))
      .hint("give one value for all channels, or one for each; write decimals with a point");
}

float narrowed(const yaml::Node& node, double value) {
  if (std::abs(value) > std::numeric_limits<float>::max()) {
    throw node.error("the value is out of range for float32");
  }
  return static_cast<float>(value);
}

using PerChannel = std::array<double, 3>;

/// The largest pixel on the scale that the mean and std are for. A mean of 0 with a std of 1 leaves
/// the pixels as they are.
double read_range(const yaml::Fields& fields, const PerChannel& means, const PerChannel& stds) {
  const auto is_fraction = [](double value) { return value != 0 && std::abs(value) < 1; };
  const auto is_large = [](double value) { return std::abs(value) > 2; };
  const auto key_where = [&](const auto& holds) {
    if (std::ranges::any_of(means, holds)) return fields.find("mean");
    return std::ranges::any_of(stds, holds) ? fields.find("std") : std::nullopt;
  };
  const auto stated = given(fields, "range");
  if (!stated) {
    const auto small = key_where(is_fraction);
    if (!small) return 255;
    throw small->error("this looks meant for pixels from 0 to 1, but pixels go from 0 to 255")
        .hint("add 'range: 1' to the norm section if it is, or 'range: 255' if it is not");
  }
  const double range = stated->number();
  if (range != 1 && range != 255) throw stated->error("expected 1 or 255");
  if (const auto large = range == 1 ? key_where(is_large) : std::nullopt) {
    throw large->error("this looks meant for pixels from 0 to 255, but 'range' is 1")
        .hint("give mean and std on one scale");
  }
  return range;
}

void read_norm(const yaml::Node& section, const NetworkInput& network, Config& config) {
  const yaml::Fields fields = section.fields({"mean", "std", "range"});
  const yaml::Node mean_node = fields.require("mean");
  const yaml::Node std_node = fields.require("std");
  const auto means = per_channel(mean_node);
  const auto stds = per_channel(std_node);
  if (std::ranges::min(stds) <= 0) {
    throw std_node.error("pixels are divided by it, so it must be more than 0")
        .hint("a std of 1 leaves their scale as it is");
  }
  const double unit = 255 / read_range(fields, means, stds);
  Steps& steps = config.steps;
  for (std::size_t c = 0; c < means.size(); ++c) {
    steps.mean[c] = narrowed(mean_node, means[c] * unit);
    steps.scale[c] = narrowed(std_node, 1 / (stds[c] * unit));
  }

  if (steps.has(Flag::packed) && !all_equal(steps.scale)) {
    warn(config, std_node, "the vendor's node needs equal stds when pixels are packed");
  }
  if (network.channels == 1 && (!all_equal(steps.mean) || !all_equal(steps.scale))) {
    warn(config, section, "the network takes one channel, so only the first values apply");
  }
}

Size read_size(const yaml::Node& node, bool one_stands_for_both) {
  const Ints values = node.integers();
  if (values.size() != 2 && !(one_stands_for_both && values.size() == 1)) {
    throw node.error(
        fmt::format("expected a height and a width, found {} value(s)", values.size()));
  }
  for (const std::int64_t side : values) {
    if (side != -1 && (side < 1 || side > largest_side)) {
      throw node.error(
          fmt::format("{} is out of range: a side is 1 to {}, or -1 for any", side, largest_side));
    }
  }
  return {values.front(), values.back()};
}

void read_control(const yaml::Node& node, const NetworkInput& network, Config& config) {
  const std::vector<yaml::Node> flags = node.items();
  if (flags.size() != 4 && flags.size() != 5) {
    throw node.error(fmt::format("expected 4 or 5 flags, found {}", flags.size()))
        .hint("they are: BGR to RGB, reserved, reserved, packed pixels, crop");
  }
  Steps& steps = config.steps;
  steps.control.clear();
  for (const yaml::Node& flag : flags) steps.control.push_back(flag.boolean() ? 1 : 0);

  if (network.channels == 1 && steps.has(Flag::packed)) {
    throw node.error("packed pixels have three channels, but the network takes one");
  }
  if (network.channels == 1 && steps.has(Flag::swap_channels)) {
    warn(config, node, "BGR to RGB has no effect on one channel");
  }
  // The second flag is reserved too, but the vendor's own default sets it.
  if (steps.has(Flag::reserved_2))
    warn(config, node, "the third flag is reserved, and does nothing");
}

void read_crop(const yaml::Node& node, Config& config) {
  const Ints values = node.integers();
  if (values.size() != 4) {
    throw node.error(
        fmt::format("expected left, top, width and height, found {} value(s)", values.size()));
  }
  const Crop crop{.left = values[0], .top = values[1], .width = values[2], .height = values[3]};
  config.steps.crop = crop;
  if (!crop.is_given()) return;
  if (!crop.is_rectangle() || !crop.fits({largest_side, largest_side})) {
    throw node.error(to_string(values) + " is out of range")
        .hint("give left and top from 0, then a positive width and height; or -1 four times");
  }
  if (!config.steps.has(Flag::crop)) {
    warn(config, node, "the crop has no effect until the fifth control flag is set");
  } else if (!crop.fits(config.source)) {
    throw node
        .error(fmt::format("it reaches to row {} and column {}, past an image whose hw is [{},{}]",
                           crop.top + crop.height, crop.left + crop.width, config.source[0],
                           config.source[1]))
        .hint("the order is left, top, width, height");
  }
}

void read_target(const std::optional<yaml::Node>& resize, const yaml::Node& section,
                 const NetworkInput& network, Config& config) {
  Steps& steps = config.steps;
  if (resize) steps.resize = read_size(*resize, true);
  bool overruled = false;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    steps.target[axis] = network.size[axis] > 0 ? network.size[axis] : steps.resize[axis];
    overruled = overruled || (steps.resize[axis] > 0 && steps.resize[axis] != steps.target[axis]);
    if (steps.target[axis] < 0) {
      throw resize.value_or(section)
          .error(fmt::format("the network takes any {}, so 'resize' must give it",
                             axis == 0 ? "height" : "width"))
          .hint("add 'resize: [HEIGHT, WIDTH]' to the preproc section");
    }
  }
  if (overruled) {
    warn(config, *resize,
         fmt::format("it has no effect: the image is resized to the network's {}x{}",
                     steps.target[0], steps.target[1]));
  }
}

void read_geometry(const yaml::Node& section, const NetworkInput& network, Config& config) {
  const yaml::Fields fields = section.fields({"hw", "resize", "crop", "control"});
  if (const auto hw = given(fields, "hw")) config.source = read_size(*hw, false);
  const auto control = given(fields, "control");
  if (control) read_control(*control, network, config);
  if (const auto crop = given(fields, "crop")) read_crop(*crop, config);
  if (config.steps.has(Flag::crop) && !config.steps.crop.is_given()) {
    warn(config, *control, "the fifth flag switches the crop on, but no crop is given");
  }
  read_target(given(fields, "resize"), section, network, config);
}

}  // namespace

Config read_config(const std::filesystem::path& file, const NetworkInput& network) {
  const yaml::Node root = yaml::load(file);
  const yaml::Fields sections = root.fields({"norm", "preproc", "postproc"});
  const yaml::Node norm = sections.require("norm");
  Config config;
  if (const auto geometry = sections.find("preproc")) {
    read_geometry(*geometry, network, config);
  } else {
    read_target(std::nullopt, root, network, config);
  }
  read_norm(norm, network, config);
  if (const auto postproc = sections.find("postproc")) {
    warn(config, *postproc, "the section is ignored: no PostProc node is added");
  }
  return config;
}

}  // namespace onnx_surgeon::preprocessing
