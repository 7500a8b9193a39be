// Each formula lists the sizes whose product is the node's count.

#include "inspect/multiply_adds.h"

#include <algorithm>
#include <map>

#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/traits.h"

namespace onnx_surgeon::costs {
namespace {

constexpr Count open_sizes{.obstacle = "open sizes"};
constexpr Count no_formula{.obstacle = "no formula"};

class Formulas {
 public:
  Formulas(const Node& node, const Inference& facts) : node_(node), facts_(&facts) {}

  // A filter is [M, C / group, kernel...], and for ConvTranspose [C, M / group, kernel...].
  Count convolution() const {
    const Value filter = node_.input(node_.is("QLinearConv") ? 3 : 1);
    return count(
        {axes(node_.is("ConvTranspose") ? node_.input(0) : node_.output()), axes(filter, 1)});
  }

  Count matrix_product() const {
    const bool is_transposed = node_.int_attribute("transA", 0) != 0;
    return count({axes(node_.output()), {axis(node_.input(0), is_transposed ? -2 : -1)}});
  }

  // Each element of W and R is used once for each step and sample.
  Count recurrent() const {
    const Shape steps{axis(node_.input(0), 0), axis(node_.input(0), 1)};
    return sum(count({steps, axes(node_.input(1))}), count({steps, axes(node_.input(2))}));
  }

  // Each element of the queries, and of the result, meets every key. A mask saves nothing.
  Count attention() const {
    const auto against = [&](const Value& keys) {
      const Shape length{axis(keys, -2)};
      return sum(count({axes(node_.input(0)), length}), count({axes(node_.output()), length}));
    };
    return sum(against(node_.input(1)), node_.input(4) ? against(node_.input(4)) : Count());
  }

  Count einsum() const {
    if (node_.input_count() < 2) return {};
    if (node_.input_count() > 2) return no_formula;
    std::string equation = node_.string_attribute("equation", "");
    std::erase(equation, ' ');
    equation = equation.substr(0, equation.find("->"));
    const std::size_t comma = equation.find(',');
    std::map<int, Dim> sizes;
    if (!label_axes(equation.substr(0, comma), node_.input(0), sizes) ||
        !label_axes(equation.substr(comma + 1), node_.input(1), sizes)) {
      return open_sizes;
    }
    Shape all;
    for (const auto& entry : sizes) all.push_back(entry.second);
    return count({all});
  }

 private:
  /// From the axis `first` on; one unknown if the rank is.
  Shape axes(const Value& value, std::size_t first = 0) const {
    const auto& shape = facts_->shape(value);
    if (!shape || shape->size() < first) return {Dim()};
    return {shape->begin() + static_cast<std::ptrdiff_t>(first), shape->end()};
  }

  Dim axis(const Value& value, std::int64_t index) const {
    const auto& shape = facts_->shape(value);
    const auto found = shape ? normalize_axis(index, shape->size()) : std::nullopt;
    return found ? (*shape)[*found] : Dim();
  }

  /// A letter is its own label. The axes of an ellipsis count down from -1, from the right.
  bool label_axes(std::string term, const Value& value, std::map<int, Dim>& sizes) const {
    const auto& shape = facts_->shape(value);
    const std::size_t dots = std::min(term.find('.'), term.size());
    std::erase(term, '.');
    if (!shape || shape->size() < term.size()) return false;
    const std::size_t after = dots + shape->size() - term.size();
    for (std::size_t i = 0; i < shape->size(); ++i) {
      int label = static_cast<int>(i) - static_cast<int>(after);
      if (i < dots) label = static_cast<unsigned char>(term[i]);
      if (i >= after) label = static_cast<unsigned char>(term[dots + i - after]);
      Dim& size = sizes.try_emplace(label, 1).first->second;
      if (size == Dim(1)) size = (*shape)[i];
    }
    return true;
  }

  static Count count(std::initializer_list<Shape> factors) {
    Count total{1};
    for (const Shape& shape : factors) {
      const auto product = product_of(shape);
      if (!product) return open_sizes;
      total.number = times(total.number, *product);
    }
    return total;
  }

  static Count sum(const Count& a, const Count& b) {
    if (!a.obstacle.empty()) return a;
    return b.obstacle.empty() ? Count{plus(a.number, b.number)} : b;
  }

  Node node_;
  const Inference* facts_;
};

}  // namespace

std::uint64_t plus(std::uint64_t a, std::uint64_t b) {
  return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a;
}

std::uint64_t times(std::uint64_t a, std::uint64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

std::optional<std::uint64_t> product_of(std::span<const Dim> dims) {
  std::uint64_t product = 1;
  for (const Dim& dim : dims) {
    if (!dim.size()) return std::nullopt;
    product = times(product, static_cast<std::uint64_t>(*dim.size()));
  }
  return product;
}

Count multiply_adds_of(const Node& node, const Inference& facts) {
  const Formulas formulas(node, facts);
  if (node.is("LinearAttention")) return no_formula;
  // A plugin's operator of ONNX's name may take other inputs.
  if (node.is("Attention")) return node.opset() >= 23 ? formulas.attention() : no_formula;
  if (node.is("Einsum")) return formulas.einsum();
  const OperatorTraits& traits = traits_of(node);
  if (traits.has_any(Trait::convolves)) return formulas.convolution();
  if (traits.has_any(Trait::matrix_product)) return formulas.matrix_product();
  if (traits.has_any(Trait::recurrent)) return formulas.recurrent();
  constexpr Trait multiplies_no_matrix = Trait::elementwise | Trait::broadcasts |
                                         Trait::normalizes | Trait::pools | Trait::moves_data |
                                         Trait::gathers | Trait::reduces | Trait::quantizes;
  const bool is_onnxs = node.is_standard() && find_operator_row(node.op_type());
  return is_onnxs || traits.has_any(multiplies_no_matrix) ? Count() : no_formula;
}

}  // namespace onnx_surgeon::costs
