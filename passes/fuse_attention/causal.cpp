#include "causal.h"

#include <algorithm>

#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"
#include "views.h"

namespace onnx_surgeon::attention {
namespace {

/// Square matrices with one value up to the diagonal and another beyond it.
struct Triangles {
  double lower = 0;
  double upper = 0;
};

class TriangleFinder {
 public:
  TriangleFinder(const Dim& length, const Sizes& sizes, MaskBounds& bounds)
      : length_(length), sizes_(sizes), bounds_(bounds) {}

  std::optional<Triangles> find(Value value) {
    constexpr int most_nodes = 64;
    if (!value || ++visits_ > most_nodes) return std::nullopt;
    if (const auto number = bounds_.of(value).only()) return Triangles{*number, *number};
    if (const auto tensor = sizes_.facts().constant(value))
      return is_square(value) ? stored(*tensor) : std::nullopt;
    const auto node = value.producer();
    if (!node) return std::nullopt;
    if (node->is("Trilu")) return is_square(value) ? cut(*node) : std::nullopt;
    if (node->is({"Less", "LessOrEqual", "Greater", "GreaterOrEqual"})) return compared(*node);
    if (node->is("Expand") || (has_trait(*node, Trait::reshapes) && is_square(value) &&
                               sizes_.keeps_last_axes(*node, 2))) {
      return find(node->input(0));
    }
    return elementwise(*node);
  }

 private:
  bool is_square(Value value) const {
    const Shape shape = sizes_.of(value);
    return shape.size() >= 2 && shape.back() == length_ && shape.end()[-2] == length_;
  }

  static std::optional<Triangles> stored(const Tensor& tensor) {
    const auto side = static_cast<std::size_t>(tensor.dims().back());
    if (!tensor.is_plain() || tensor.size() < 2) return std::nullopt;
    const std::vector<double> numbers = tensor.to_doubles();
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      if (numbers[at] != numbers[at % side > at / side % side ? 1 : 0]) return std::nullopt;
    }
    return Triangles{numbers[0], numbers[1]};
  }

  std::optional<Triangles> cut(const Node& trilu) {
    const bool is_upper = trilu.int_attribute("upper", 1) != 0;
    const auto diagonal = trilu.input(1) ? number_in(trilu.input(1), sizes_.facts()) : 0;
    const auto whole = find(trilu.input(0));
    if (!whole || diagonal != (is_upper ? 1 : 0)) return std::nullopt;
    return is_upper ? Triangles{0, whole->upper} : Triangles{whole->lower, 0};
  }

  /// Whether `value` counts from 0 to the length, along the axis that is `back` from the end.
  bool counts_along(Value value, std::size_t back) const {
    Shape shape = sizes_.of(value);
    if (shape.size() < back || shape[shape.size() - back] != length_) return false;
    if (sizes_.facts().product(shape) != length_) return false;
    const auto range = look_through(value, [&](const Node& node) {
                         return has_trait(node, Trait::reshapes) ||
                                (node.is("Add") && number_in(node.input(1), sizes_.facts()) == 0.0);
                       }).producer_if("Range");
    return range && number_in(range->input(0), sizes_.facts()) == 0.0 &&
           number_in(range->input(2), sizes_.facts()) == 1.0;
  }

  std::optional<Triangles> compared(const Node& node) const {
    const bool key_is_first = node.is({"LessOrEqual", "Greater"});
    if (!counts_along(node.input(key_is_first ? 0 : 1), 1) ||
        !counts_along(node.input(key_is_first ? 1 : 0), 2)) {
      return std::nullopt;
    }
    return node.is({"LessOrEqual", "GreaterOrEqual"}) ? Triangles{1, 0} : Triangles{0, 1};
  }

  std::optional<double> apply(const Node& node, const std::vector<double>& x) const {
    if (node.is("Where") && x.size() == 3) return x[0] != 0 ? x[1] : x[2];
    if (node.is("Not")) return 1 - x[0];
    if (node.is("Cast")) {
      const DataType to = sizes_.facts().dtype(node.output());
      if (to == DataType::boolean) return x[0] != 0 ? 1 : 0;
      if (is_floating(to) || x[0] == 0 || x[0] == 1) return x[0];
    }
    if (x.size() != 2) return std::nullopt;
    if (node.is("Add")) return x[0] + x[1];
    if (node.is("Sub")) return x[0] - x[1];
    if (node.is({"Mul", "And"})) return x[0] * x[1];
    if (node.is("Equal")) return x[0] == x[1] ? 1 : 0;
    return std::nullopt;
  }

  std::optional<Triangles> elementwise(const Node& node) {
    std::vector<double> below;
    std::vector<double> above;
    for (const Value input : node.inputs()) {
      const auto found = find(input);
      if (!found) return std::nullopt;
      below.push_back(found->lower);
      above.push_back(found->upper);
    }
    const auto lower = below.empty() ? std::nullopt : apply(node, below);
    const auto upper = lower ? apply(node, above) : std::nullopt;
    return upper ? std::optional(Triangles{*lower, *upper}) : std::nullopt;
  }

  const Dim& length_;
  const Sizes& sizes_;
  MaskBounds& bounds_;
  int visits_ = 0;
};

}  // namespace

bool is_causal_mask(Value mask, const Dim& length, const Sizes& sizes, MaskBounds& bounds) {
  const auto found = TriangleFinder(length, sizes, bounds).find(mask);
  return found && found->lower == 0 && found->upper <= masking_bias;
}

}  // namespace onnx_surgeon::attention
