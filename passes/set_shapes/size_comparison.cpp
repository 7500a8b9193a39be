#include "size_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::resizing {
namespace {

/// The number of runs that the first `count` axes make.
double runs_before(const Ints& sizes, std::size_t count) {
  double runs = 1;
  for (std::size_t axis = 0; axis < count; ++axis) runs *= static_cast<double>(sizes[axis]);
  return runs;
}

/// Whether a cut of the elements into `old_runs`, and into `new_runs`, falls at one place of both
/// shapes: between the same two axes, or alike within an axis that has not changed.
bool cuts_alike(const Ints& old, double old_runs, const Ints& now, double new_runs) {
  for (std::size_t axis = 0; axis <= old.size(); ++axis) {
    const double part = old_runs / runs_before(old, axis);
    if (part != new_runs / runs_before(now, axis) || part != std::floor(part)) continue;
    if (part == 1) return true;
    const bool is_fixed = axis < old.size() && old[axis] == now[axis];
    if (is_fixed && std::fmod(static_cast<double>(old[axis]), part) == 0) return true;
  }
  return false;
}

}  // namespace

bool SizeComparison::changes(Value value, std::int64_t axis) const {
  const auto& old = old_.shape(value);
  const auto& now = new_.shape(value);
  if (!old || !now || old->size() != now->size()) return false;
  const auto at = normalize_axis(axis, old->size());
  return at && (*old)[*at].number() && (*now)[*at].number() && (*old)[*at] != (*now)[*at];
}

bool SizeComparison::changes(Value value) const {
  for (std::int64_t axis = 0; std::cmp_less(axis, old_.type(value).rank().value_or(0)); ++axis) {
    if (changes(value, axis)) return true;
  }
  return false;
}

bool SizeComparison::is_same_constant(Value value) const {
  return old_.constant(value) && old_.constant(value) == new_.constant(value);
}

std::string SizeComparison::unknown_result(const Node& node) const {
  const bool slides = has_trait(node, Trait::pools) || node.is({"Conv", "Resize", "Upsample"});
  for (const Value output : node.outputs()) {
    if (!output) continue;
    const Type& type = new_.type(output);
    const bool matters = !output.uses().empty() || !node.domain().empty();
    if ((!type.shape() && matters && !node.is("If") && node.domain() != "ai.onnx.ml") ||
        (slides && new_.type(node.input(0)).sizes() && !type.sizes())) {
      return "the shape of its result cannot be worked out";
    }
    if (type.rank() && old_.type(output).rank() && type.rank() != old_.type(output).rank()) {
      return "the rank of its result depends on the size";
    }
  }
  return "";
}

std::string SizeComparison::fixed_operand(const Node& node) const {
  for (const Value input : node.inputs()) {
    const Shape shape = old_.shape(input).value_or(Shape());
    for (std::int64_t axis = -std::ssize(shape); axis < 0; ++axis) {
      const auto grows = [&](Value other) { return changes(other, axis); };
      if (shape.end()[axis].size() > 1 && !grows(input) &&
          std::ranges::any_of(node.inputs(), grows)) {
        return fmt::format("{} is made for the old size, as {}", quote(input.name()),
                           to_string(shape));
      }
    }
  }
  return "";
}

std::string SizeComparison::fixed_result(const Node& node) const {
  const bool is_preprocessing = node.is("Resize") && !features_.contains(node.input(0));
  const bool is_told = node.is("Expand") || node.input(3) || node.attribute("output_shape");
  const auto rank = static_cast<std::int64_t>(old_.type(node.input(0)).rank().value_or(0));
  for (std::int64_t axis = -rank; is_told && !is_preprocessing && axis < 0; ++axis) {
    // A Resize may also be told the size of another value that has not changed on this axis.
    const bool is_written = !node.is("Resize") || is_same_constant(node.input(3));
    if (is_written && changes(node.input(0), axis) && !changes(node.output(), axis)) {
      return "its result stays " + to_string(new_.type(node.output()));
    }
  }
  return "";
}

// Without a -1, a size that is written in shows as a wrong number of elements.
std::string SizeComparison::fixed_reshape(const Node& node) const {
  const Shape target = new_.elements(node.input(1)).value_or(Shape());
  const auto open = static_cast<std::size_t>(std::ranges::find(target, Dim(-1)) - target.begin());
  const auto old_from = old_.type(node.input(0)).sizes();
  const auto new_from = new_.type(node.input(0)).sizes();
  const auto old_to = old_.type(node.output()).sizes();
  const auto new_to = new_.type(node.output()).sizes();
  if (open == target.size() || !old_from || !new_from || !old_to || !new_to ||
      old_from->size() != new_from->size() || old_to->size() != target.size() ||
      (*old_to)[open] == (*new_to)[open]) {
    return "";
  }
  for (const std::size_t edge : {open, open + 1}) {
    if (cuts_alike(*old_from, runs_before(*old_to, edge), *new_from, runs_before(*new_to, edge)))
      continue;
    return fmt::format("its target {} would turn {} into {}", to_string(target),
                       to_string(*new_from), to_string(*new_to));
  }
  return "";
}

std::string SizeComparison::fixed_slice(const Node& node) const {
  constexpr std::int64_t far = 1 << 20;
  const Ints axes = old_.ints(node, "axes").value_or(Ints());
  const Ints steps = old_.ints(node, "steps").value_or(Ints());
  for (const std::string_view name : {"starts", "ends"}) {
    const Ints old = old_.ints(node, name).value_or(Ints());
    const Ints now = new_.ints(node, name).value_or(Ints());
    for (std::size_t i = 0; i < std::min(old.size(), now.size()); ++i) {
      const std::int64_t bound = old[i];
      // These mean the same at any size: an end of the axis, a phase of a step, a trimmed tail.
      const bool is_relative =
          bound >= far || bound <= -far || (bound >= -1 && bound <= 1) ||
          (name == "ends" ? bound < 0 : i < steps.size() && bound > 0 && bound < steps[i]);
      const std::int64_t axis = i < axes.size() ? axes[i] : static_cast<std::int64_t>(i);
      if (is_relative || bound != now[i] || !changes(node.input(0), axis)) continue;
      return fmt::format("it cuts axis {} at {}", axis, bound);
    }
  }
  return "";
}

std::string SizeComparison::fixed_indices(const Node& node) const {
  if (!is_same_constant(node.input(1)) || !changes(node.input(0))) return "";
  if (node.is("Gather")) {
    const auto is_an_end = [](std::int64_t index) { return index == 0 || index == -1; };
    if (!changes(node.input(0), node.int_attribute("axis", 0)) ||
        std::ranges::all_of(old_.constant(node.input(1))->to_ints(), is_an_end)) {
      return "";
    }
  }
  return fmt::format("its indices {} are fixed", quote(node.input(1).name()));
}

std::string SizeComparison::fixed_layer(const Node& node) const {
  const Value x = node.input(0);
  if (has_trait(node, Trait::recurrent) ? changes(x, -1)
                                        : !has_trait(node, Trait::pools) && changes(x, 1)) {
    return "its weights are for the old number of channels";
  }
  const Ints kernel =
      has_trait(node, Trait::pools) ? node.ints_attribute("kernel_shape").value_or(Ints()) : Ints();
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    const auto axis = static_cast<std::int64_t>(i) + 2;
    if (kernel[i] > 1 && changes(x, axis) && (*old_.shape(x))[i + 2] == Dim(kernel[i]) &&
        old_.type(node.output()).rank() > i + 2 && (*old_.shape(node.output()))[i + 2] == Dim(1)) {
      return fmt::format("its window {} covers the whole of the old size", to_string(kernel));
    }
  }
  return "";
}

// Boxes are normalised by the picture's size, and clipped to it.
std::string SizeComparison::size_as_number(const Node& node) const {
  // Strides and attention's scales are as small as this.
  constexpr std::int64_t largest_coincidence = 32;
  constexpr std::size_t most_numbers = 4;
  for (const Value input : node.inputs()) {
    const auto tensor = is_same_constant(input) ? old_.constant(input) : std::nullopt;
    if (!tensor || tensor->size() > most_numbers || !tensor->is_plain()) continue;
    for (const double number : tensor->to_doubles()) {
      for (const std::int64_t size : old_sizes_) {
        const auto side = static_cast<double>(size);
        const bool is_size =
            number == side ||
            (node.is("Clip") ? number == side - 1 : std::abs((number * side) - 1) < 1e-6);
        if (is_size && size > largest_coincidence) {
          return fmt::format("its constant {} holds the old size {}", quote(input.name()), size);
        }
      }
    }
  }
  return "";
}

std::string SizeComparison::objection(const Node& node) const {
  if (features_.contains(node.output()) && node.is({"Mul", "Div", "Clip"})) {
    if (std::string reason = size_as_number(node); !reason.empty()) return reason;
  }
  if (std::ranges::none_of(node.inputs(), [&](Value input) { return changes(input); })) return "";
  if (std::string reason = unknown_result(node); !reason.empty()) return reason;
  if (node.is("Reshape")) return fixed_reshape(node);
  if (node.is("Slice")) return fixed_slice(node);
  if (has_trait(node, Trait::gathers | Trait::scatters)) {
    return fixed_indices(node);
  }
  if (node.is({"Expand", "Resize"}) || (node.is("ConvTranspose") && !changes(node.input(0), 1))) {
    return fixed_result(node);
  }
  const bool is_per_channel =
      has_trait(node, Trait::channels_first) && data_inputs(node).size() > 1;
  // Inference judges a Conv, whose weights may be computed to fit.
  if ((is_per_channel && !node.is("Conv")) || has_trait(node, Trait::pools | Trait::recurrent))
    return fixed_layer(node);
  // The remaining normalisations broadcast their scale and bias.
  const bool broadcasts = has_trait(node, Trait::broadcasts | Trait::normalizes);
  return broadcasts ? fixed_operand(node) : "";
}

std::optional<Obstacle> SizeComparison::first_obstacle(const Graph& graph) {
  for (const Node& node : graph.sorted_nodes()) {
    if (old_.fault(node) || node.output_count() == 0) continue;
    if (const auto fault = new_.fault(node)) return Obstacle{node, *fault, true};
    const auto is_feature = [&](Value input) { return features_.contains(input); };
    if (has_trait(node, Trait::convolves | Trait::matrix_product) ||
        node.op_type().ends_with("Conv") ||
        (!node.is("Shape") && std::ranges::any_of(node.inputs(), is_feature))) {
      for (const Value output : node.outputs()) {
        if (output) features_.insert(output);
      }
    }
    if (std::string reason = objection(node); !reason.empty()) return Obstacle{node, reason};

    const Graph* taken = new_.taken_branch(node);
    for (const Graph* body : node.subgraphs()) {
      if (taken && body != taken) continue;
      if (auto obstacle = first_obstacle(*body)) return obstacle;
    }
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::resizing
