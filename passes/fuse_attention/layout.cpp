#include "layout.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <ranges>

#include "onnx_surgeon/formula.h"

namespace onnx_surgeon::attention {
namespace {

constexpr auto unsplit_stack = "its scores do not provably split into a batch and heads";

}  // namespace

Layout::Layout(const Candidate& candidate, SharedNodes& nodes)
    : found_(candidate),
      nodes_(nodes),
      sizes_(nodes.sizes()),
      queries_(spellings_of(candidate.scoring.left, sizes_)),
      keys_(spellings_of(candidate.scoring.right.flipped(), sizes_)),
      values_(spellings_of(candidate.mixing.right, sizes_)),
      rank_(candidate.scoring.perm.size()) {
  choose_heads();
  const std::size_t last_rank = candidate.mixing.perm.size();
  const bool regroups = !candidate.regroupings.empty();
  need(last_rank == rank_ || (regroups && last_rank <= 4), unsplit_stack);
  if (rank_ <= 4) return;
  const Shape stack = queries_.front().shape(sizes_);
  for (const View* view : {&keys_.front(), &values_.front()}) {
    const Shape shape = view->shape(sizes_);
    need(shape.size() == stack.size() && !regroups &&
             std::equal(shape.begin(), shape.end() - 3, stack.begin(), std::not_fn(can_differ)),
         unsplit_stack);
  }
}

/// Scores of another rank than 4 are split as the model itself splits them somewhere.
void Layout::choose_heads() {
  std::vector<Shape> stacks = found_.regroupings;
  stacks.insert(stacks.begin(), sizes_.of(found_.scoring.node.output()));
  for (const ScoreStep& step : found_.steps) {
    const auto has_its_rank = [&](const Shape& one) { return one.size() == step.shape.size(); };
    need(std::ranges::any_of(stacks, has_its_rank), unsplit_stack);
  }
  std::erase_if(stacks, [](const Shape& shape) { return shape.size() < 4; });
  if (!stacks.empty()) {
    heads_ = stacks.front().end()[-3];
    need(heads_.size() || found_.regroupings.empty(), unsplit_stack);
    need(std::ranges::all_of(stacks, [&](const Shape& one) { return one.end()[-3] == heads_; }),
         unsplit_stack);
  } else if (rank_ == 3 && queries_.front().shape(sizes_)[0] != 1) {
    for (const View& view : queries_) {
      if (view.rank() == 4 && view.shape(sizes_)[1].size()) heads_ = view.shape(sizes_)[1];
    }
  }
}

Dim Layout::dim(Value value, Axis axis) const {
  const Shape shape = sizes_.of(value);
  need(shape.size() == 4, unsplit_stack);
  return shape[axis];
}

/// Whether an operand of this shape has the batch and the heads in one axis.
bool Layout::is_stacked(const Shape& shape) const {
  return shape.size() == 3 && shape[0] != 1 && (rank_ == 3 || found_.mixing.perm.size() == 3);
}

/// The earliest spelling among those that need the fewest nodes to have rank 4.
View Layout::best_of(const std::vector<View>& spellings) const {
  const Shape last = spellings.front().shape(sizes_);
  const auto cost = [&](const View& view) {
    const Shape shape = view.shape(sizes_);
    const int turns = view.is_in_order() ? 0 : 1;
    if (shape == last) return turns + (shape.size() == 4 ? 0 : 2);
    const bool is_split = shape.size() == 4 && rank_ <= 4 &&
                          (last.size() == 4 ? shape[1] == last[1] || shape[0] == last[0]
                                            : is_stacked(last) && shape[1] == heads_);
    return is_split ? turns : std::numeric_limits<int>::max();
  };
  return std::ranges::min(spellings | std::views::reverse, {}, cost);
}

View Layout::without_group_axis(SharedHeads shared) {
  if (!shared.group_axis) return shared.view;
  Value& value = shared.view.value;
  const auto node = value.producer();
  Shape shape = sizes_.of(value);
  shape.erase(shape.begin() + *shared.group_axis);
  if (node && node->is({"Unsqueeze", "Reshape"}) && sizes_.of(node->input(0)) == shape) {
    value = node->input(0);
  } else {
    value = nodes_.op("Squeeze", {value}, {{"axes", Ints{*shared.group_axis}}});
  }
  return shared.view;
}

Value Layout::padded(Value value) {
  const std::size_t rank = sizes_.of(value).size();
  need(rank <= 4, unsplit_stack);
  Ints axes(4 - rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes.empty() ? value : nodes_.op("Unsqueeze", {value}, {{"axes", axes}});
}

/// Gives rank 4 to a value that broadcasts against one of rank `rank`.
Value Layout::with_heads(Value value, std::size_t rank) {
  const Shape shape = sizes_.of(value);
  if (rank == 4 || shape.size() <= 2 || (shape.size() == 3 && (shape[0] == 1 || rank > 4)))
    return padded(value);
  if (rank == 3 && heads_ == 1) return nodes_.op("Unsqueeze", {value}, {{"axes", Ints{1}}});
  const Size heads = rank == 3 ? Size{heads_} : nodes_.size_of(value, shape.size() - 3);
  return nodes_.restacked(value, {Size{-1}, heads});
}

Value Layout::written(const View& view) {
  Value value = view.value;
  if (!view.is_in_order()) value = nodes_.op("Transpose", {value}, {{"perm", view.perm}});
  return with_heads(value, view.rank() > 4 || is_stacked(view.shape(sizes_)) ? view.rank() : 4);
}

Operands Layout::operands(DataType dtype) {
  const View queries = best_of(queries_);
  View keys = best_of(keys_);
  View values = best_of(values_);
  const auto heads = rank_ <= 4 ? heads_.size() : std::nullopt;
  const auto shared_keys = heads ? shared_heads(keys_, *heads, sizes_) : std::nullopt;
  const auto shared_values = heads ? shared_heads(values_, *heads, sizes_) : std::nullopt;
  key_count_ = {.value = keys.value, .axis = keys.perm.end()[-2]};
  if (shared_keys && shared_values && shared_keys->count == shared_values->count) {
    keys = without_group_axis(*shared_keys);
    values = without_group_axis(*shared_values);
    const std::int64_t axis = keys.perm[row_axis];
    key_count_ = {.value = shared_keys->view.value,
                  .axis = axis + (axis >= shared_keys->group_axis.value_or(4) ? 1 : 0)};
  }
  Operands result{nodes_.typed(written(queries), dtype), nodes_.typed(written(keys), dtype),
                  nodes_.typed(written(values), dtype), queries.factor * keys.factor};
  values.factor *= found_.mixing.left.factor;
  if (values.factor != 1)
    result.values = nodes_.op("Mul", {result.values, nodes_.scalar(values.factor, dtype)});
  return result;
}

Value Layout::against_scores(Value value, const Shape& scores, Value queries) {
  need(sizes_.has_rank(value), "the rank of its mask is unknown");
  const Shape shape = sizes_.of(value);
  const auto is_one = [](const Dim& size) { return size == 1; };
  // A mask for each of an image's windows is repeated for each image.
  if (scores.size() > 4 && shape.size() > 3 &&
      !std::all_of(shape.begin(), shape.end() - 3, is_one)) {
    const Shape inner(scores.begin() + 1, scores.end() - 3);
    need(static_sizes(inner).has_value(), unsplit_stack);
    std::vector<Size> rest(inner.size() + 3, Size{1});
    for (std::size_t axis = 0; axis < inner.size(); ++axis) rest[axis].dim = inner[axis];
    const Value outer = nodes_.op("Div", {nodes_.list({nodes_.size_of(queries, batch_axis)}),
                                          nodes_.list({Size{sizes_.facts().product(inner)}})});
    const Value target = nodes_.op("Concat", {outer, nodes_.list(rest)}, {{"axis", 0}});
    value = nodes_.op("Expand", {value, target});
  }
  value = with_heads(value, scores.size());
  for (const Axis axis : {head_axis, row_axis}) {
    const Dim own = dim(value, axis);
    need(dim(queries, axis) != 1 || own == 1 || !is_traced(own),
         "its mask has more heads or rows than its queries");
  }
  return value;
}

Value Layout::restored(Value result) {
  const Ints& perm = found_.mixing.perm;
  if (perm.size() == 2) {
    result = nodes_.op("Squeeze", {result}, {{"axes", Ints{0, 1}}});
  } else if (perm.size() == 3 && heads_ == 1) {
    result = nodes_.op("Squeeze", {result}, {{"axes", Ints{1}}});
  } else if (perm.size() == 3) {
    result = nodes_.restacked(result, {Size{-1}});
  } else if (perm.size() > 4) {
    const View queries = best_of(queries_);
    std::vector<Size> stack;
    for (std::size_t axis = 0; axis + 2 < perm.size(); ++axis)
      stack.push_back(nodes_.size_of(queries.value, static_cast<std::size_t>(queries.perm[axis])));
    result = nodes_.restacked(result, stack);
  }
  return std::ranges::is_sorted(perm) ? result : nodes_.op("Transpose", {result}, {{"perm", perm}});
}

Value Layout::shape_for(const Node& reader) const {
  const Inference& facts = sizes_.facts();
  const Shape scores = sizes_.of(reader.input(0));
  const View queries = best_of(queries_);
  const Ints stack_axes(queries.perm.begin(), queries.perm.end() - 2);
  Builder build = Builder::before(found_.scoring.node);
  Formula formula(build);
  std::vector<Value> parts;
  if (found_.regroupings.empty() && queries.rank() == scores.size()) {
    if (!stack_axes.empty()) parts.push_back(formula.sizes(facts, queries.value, stack_axes));
  } else if (scores.size() > 2) {
    const Shape inner(scores.begin() + 1, scores.end() - 2);
    const auto rest = static_sizes(inner);
    need(rest.has_value(), "the shape of its scores is read; simplify first");
    Value count = formula.integers({1});
    for (const std::int64_t axis : stack_axes)
      count = formula.mul(count, formula.sizes(facts, queries.value, {axis}));
    parts.push_back(formula.div(count, formula.integers({*facts.product(inner).size()})));
    if (!rest->empty()) parts.push_back(formula.integers(*rest));
  }
  parts.push_back(formula.sizes(facts, queries.value, {queries.perm.end()[-2]}));
  parts.push_back(formula.sizes(facts, key_count_.value, {key_count_.axis}));
  const Value whole = formula.concat(parts, 0);
  if (!reader.attribute("start") && !reader.attribute("end")) return whole;
  return formula.slice(whole, 0, reader.int_attribute("start", 0),
                       reader.int_attribute("end", std::ssize(scores)));
}

}  // namespace onnx_surgeon::attention
