#include "views.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "onnx_surgeon/shapes.h"

namespace onnx_surgeon::attention {
namespace {

Ints axes_in_order(std::size_t rank) {
  Ints perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  return perm;
}

/// The place in `term` of each of `labels`, if it has just those.
std::optional<Ints> places_of(const std::string& labels, const std::string& term) {
  if (!std::ranges::is_permutation(labels, term)) return std::nullopt;
  Ints places;
  for (const char label : labels) places.push_back(static_cast<std::int64_t>(term.find(label)));
  return places;
}

std::optional<Product> einsum_as_product(const Node& node, std::size_t rank) {
  std::string equation = node.string_attribute("equation", "");
  std::erase(equation, ' ');
  // Digits stand for the axes of an ellipsis.
  constexpr std::size_t most_axes = 10;
  const std::size_t comma = equation.find(',');
  if (const std::size_t dots = equation.find("..."); dots < comma) {
    const std::size_t named = comma - 3;
    if (named > rank || rank > most_axes) return std::nullopt;
    for (std::size_t at = dots; at != std::string::npos; at = equation.find("..."))
      equation.replace(at, 3, "0123456789", rank - named);
  }
  const std::size_t split = equation.find(',');
  const std::size_t arrow = equation.find("->");
  if (arrow == std::string::npos || split > arrow) return std::nullopt;
  const std::string a = equation.substr(0, split);
  const std::string b = equation.substr(split + 1, arrow - split - 1);
  const std::string result = equation.substr(arrow + 2);
  const auto has = [](const std::string& term, char label) {
    return std::ranges::count(term, label) == 1;
  };
  std::string stack;
  std::string row;
  std::string column;
  std::string inner;
  for (const char label : result) {
    if (!has(result, label)) return std::nullopt;
    (!has(a, label) ? column : has(b, label) ? stack : row) += label;
  }
  for (const char label : a) {
    if (!has(result, label)) inner += label;
  }
  if (row.size() != 1 || column.size() != 1 || inner.size() != 1) return std::nullopt;
  const auto left = places_of(stack + row + inner, a);
  const auto right = places_of(stack + inner + column, b);
  if (!left || !right || left->size() != rank) return std::nullopt;
  return Product{node,
                 {node.input(0), *left},
                 {node.input(1), *right},
                 *places_of(result, stack + row + column)};
}

std::optional<View> before_scale(View view, const Node& node, const Sizes& sizes) {
  for (const std::size_t side : {0U, 1U}) {
    const auto number = number_in(node.input(1 - side), sizes.facts());
    if (!number || *number == 0 || (node.is("Div") && side == 1)) continue;
    if (sizes.of(node.input(side)).size() != view.rank()) continue;
    view.value = node.input(side);
    view.factor *= node.is("Div") ? 1 / *number : *number;
    return view;
  }
  return std::nullopt;
}

std::optional<View> before_reshape(const View& view, const Node& node, const Sizes& sizes) {
  const Shape source = sizes.of(node.input(0));
  View ordered{node.input(0), axes_in_order(source.size()), view.factor};
  if (sizes.keeps_last_axes(node, 2)) {
    if (view.is_in_order()) return ordered;
    if (view.flipped().is_in_order()) return ordered.flipped();
  }
  // Heads that were two axes, wherever they lie.
  if (view.rank() != 4 || source.size() != 5) return std::nullopt;
  const std::int64_t heads = view.perm[1];
  Shape merged = source;
  const auto first = merged.begin() + heads;
  *first = sizes.facts().product({first[0], first[1]});
  merged.erase(first + 1);
  if (merged != sizes.of(view.value)) return std::nullopt;
  View split{node.input(0), view.perm, view.factor};
  for (std::int64_t& axis : split.perm) axis += axis > heads ? 1 : 0;
  split.perm.insert(split.perm.begin() + 2, heads + 1);
  return split;
}

std::optional<View> earlier_view(const View& view, const Sizes& sizes) {
  const auto node = view.value.producer();
  if (!node || node->output() != view.value) return std::nullopt;
  if (passes_through(*node, sizes.facts())) return View{node->input(0), view.perm, view.factor};
  if (node->is({"Mul", "Div"})) return before_scale(view, *node, sizes);
  if (node->is({"Reshape", "Squeeze", "Unsqueeze"})) return before_reshape(view, *node, sizes);
  return view.before_transpose();
}

/// The input of an Expand or Tile that repeats it along `axis` alone, where it has size 1.
Value repeated_along(Value value, std::int64_t axis, const Sizes& sizes) {
  const auto node = value.producer();
  if (!node || !node->is({"Expand", "Tile"})) return {};
  const Shape before = sizes.of(node->input(0));
  Shape after = sizes.of(value);
  after[static_cast<std::size_t>(axis)] = 1;
  const auto agree = [&](const Dim& a, const Dim& b) {
    return node->is("Tile") ? a == b : !can_differ(a, b);
  };
  return std::ranges::equal(before, after, agree) ? node->input(0) : Value();
}

/// Heads that a Gather repeats, as by the indices 0, 0, 1, 1.
std::optional<SharedHeads> gathered_heads(View view, const Sizes& sizes) {
  const auto node = view.value.producer_if("Gather");
  const auto axis = static_cast<std::size_t>(view.perm[1]);
  if (!node || normalize_axis(node->int_attribute("axis", 0), 4) != axis) return std::nullopt;
  const auto tensor = sizes.facts().constant(node->input(1));
  view.value = node->input(0);
  if (!tensor || tensor->rank() != 1 || sizes.of(view.value).size() != 4) return std::nullopt;
  const Ints indices = tensor->to_ints();
  const std::int64_t count = view.shape(sizes)[1].size().value_or(0);
  if (count == 0 || indices.empty() || std::ssize(indices) % count != 0) return std::nullopt;
  std::int64_t head = 0;
  for (const std::int64_t index : indices) {
    if (index != head++ / (std::ssize(indices) / count)) return std::nullopt;
  }
  return SharedHeads{view, count};
}

}  // namespace

bool View::is_in_order() const { return std::ranges::is_sorted(perm); }

Shape View::shape(const Sizes& sizes) const {
  const Shape stored = sizes.of(value);
  Shape shape;
  for (const std::int64_t axis : perm) shape.push_back(stored.at(static_cast<std::size_t>(axis)));
  return shape;
}

View View::flipped() const {
  View other = *this;
  std::swap(other.perm[rank() - 2], other.perm.back());
  return other;
}

std::optional<View> View::before_transpose() const {
  const auto node = value.producer_if("Transpose");
  if (!node) return std::nullopt;
  const Ints ordered = axes_in_order(rank());
  const Ints inner = node->ints_attribute("perm").value_or(Ints(ordered.rbegin(), ordered.rend()));
  if (!std::ranges::is_permutation(inner, ordered)) return std::nullopt;
  View earlier{node->input(0), perm, factor};
  for (std::int64_t& axis : earlier.perm) axis = inner[static_cast<std::size_t>(axis)];
  return earlier;
}

Product Product::flipped() const {
  Product other{node, right.flipped(), left.flipped(), perm};
  const std::int64_t last = std::ssize(perm) - 1;
  std::iter_swap(std::ranges::find(other.perm, last), std::ranges::find(other.perm, last - 1));
  return other;
}

std::optional<Product> as_product(const Node& node, const Sizes& sizes) {
  if (!node.is({"MatMul", "Einsum", "Gemm"})) return std::nullopt;
  if (node.is("Einsum") && node.input_count() != 2) return std::nullopt;
  const std::size_t left = sizes.of(node.input(0)).size();
  const std::size_t right = sizes.of(node.input(1)).size();
  if (left < 2 || right < 2 || sizes.facts().fault(node)) return std::nullopt;
  if (node.is("Einsum")) return left == right ? einsum_as_product(node, left) : std::nullopt;
  Product product{node,
                  {node.input(0), axes_in_order(left)},
                  {node.input(1), axes_in_order(right), node.float_attribute("alpha", 1)},
                  axes_in_order(std::max(left, right))};
  if (node.int_attribute("transA", 0) != 0) product.left = product.left.flipped();
  if (node.int_attribute("transB", 0) != 0) product.right = product.right.flipped();
  return product;
}

bool passes_through(const Node& node, const Inference& facts) {
  if (node.is("Dropout")) return !node.input(2) || number_in(node.input(2), facts) == 0.0;
  if (!node.is({"Cast", "CastLike"})) return node.is("Identity");
  return facts.dtype(node.input(0)) == facts.dtype(node.output());
}

std::optional<double> number_in(Value value, const Inference& facts) {
  const auto tensor = value ? facts.constant(value) : std::nullopt;
  if (!tensor || tensor->size() != 1 || !tensor->is_plain()) return std::nullopt;
  const double number = tensor->to_doubles().front();
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::vector<View> spellings_of(const View& view, const Sizes& sizes) {
  constexpr std::size_t most_spellings = 24;
  std::vector<View> spellings{view};
  while (spellings.size() < most_spellings) {
    const auto earlier = earlier_view(spellings.back(), sizes);
    if (!earlier || sizes.of(earlier->value).size() != earlier->rank()) break;
    spellings.push_back(*earlier);
  }
  return spellings;
}

std::optional<SharedHeads> shared_heads(const std::vector<View>& spellings, std::int64_t heads,
                                        const Sizes& sizes) {
  for (View view : spellings) {
    const Shape shape = view.shape(sizes);
    if (view.rank() == 4 && shape[1] == heads) {
      if (auto gathered = gathered_heads(view, sizes)) return gathered;
      view.value = repeated_along(view.value, view.perm[1], sizes);
      if (view.value) return SharedHeads{view, 1};
    }
    if (view.rank() != 5 || sizes.facts().product({shape[1], shape[2]}) != heads) continue;
    // One head may also be repeated along the first of the two axes.
    const std::size_t group = shape[2] == 1 ? 1 : 2;
    const std::int64_t group_axis = view.perm[group];
    view.value = repeated_along(view.value, group_axis, sizes);
    if (!view.value) continue;
    view.perm.erase(view.perm.begin() + static_cast<std::ptrdiff_t>(group));
    for (std::int64_t& axis : view.perm) axis -= axis > group_axis ? 1 : 0;
    return SharedHeads{view, shape[3 - group].size().value_or(0), group_axis};
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::attention
