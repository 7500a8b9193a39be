#include "verify/size_search.h"

#include <algorithm>
#include <set>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon {
namespace {

constexpr std::int64_t largest_guess = 1 << 20;
constexpr std::size_t most_neighbours = 4096;

Ints clues_of(const Node& node, const Inference& facts) {
  Ints clues;
  for (const Value& input : node.inputs()) {
    for (const Dim& dim : facts.shape(input).value_or(Shape()))
      clues.push_back(dim.size().value_or(0));
  }
  // An attention's cache is as wide as one head of its queries, which may hold the keys and values.
  if (const Attribute* shared = node.attribute("kv_num_heads"); shared && !clues.empty()) {
    const auto count = [](const Attribute* heads) {
      const auto* number = heads ? heads->get_if<std::int64_t>() : nullptr;
      return std::clamp<std::int64_t>(number ? *number : 1, 1, largest_guess);
    };
    const std::int64_t heads = count(node.attribute("num_heads"));
    const Shape query = facts.shape(node.input(0)).value_or(Shape());
    const std::int64_t width = query.empty() ? 0 : query.back().size().value_or(0);
    clues.insert(clues.end(), {width / heads, width / (heads + (2 * count(shared)))});
  }
  if (node.is("Reshape")) {
    double count = 1;
    for (const Dim& dim : facts.elements(node.input(1)).value_or(Shape())) {
      clues.push_back(dim.size().value_or(0));
      count *= static_cast<double>(std::max<std::int64_t>(clues.back(), 1));
    }
    clues.push_back(static_cast<std::int64_t>(std::min<double>(count, largest_guess + 1)));
  }
  std::erase_if(clues, [](std::int64_t size) { return size < 1 || size > largest_guess; });
  return clues;
}

// The likeliest come first: a side that makes a grid of patches or anchors; another axis's size, as
// it is or with a third's; what the failing node asks for, before a class token or a stride.
Ints sizes_to_try(SizeKind kind, const std::set<std::int64_t>& others, const Ints& clues) {
  Ints sizes;
  if (kind == SizeKind::side) {
    for (const std::int64_t step : {32, 16, 14}) {
      for (std::int64_t side = 2 * step; side <= 1280; side += step) sizes.push_back(side);
    }
    // A grid of one cell would broadcast with any table.
    std::ranges::stable_partition(sizes, [](std::int64_t side) { return side >= 64; });
  }
  sizes.insert(sizes.end(), others.rbegin(), others.rend());
  if (kind == SizeKind::length || kind == SizeKind::past) {
    for (const std::int64_t a : others) {
      for (const std::int64_t b : others) sizes.insert(sizes.end(), {a + b, a - b});
    }
  }
  sizes.insert(sizes.end(), clues.begin(), clues.end());
  if (kind == SizeKind::length) {
    for (const std::int64_t clue : clues) sizes.insert(sizes.end(), {clue - 1, 2 * clue, 4 * clue});
  }
  std::set<std::int64_t> seen;
  std::erase_if(sizes, [&](std::int64_t size) { return size < 2 || !seen.insert(size).second; });
  return sizes;
}

}  // namespace

SizeSearch::SizeSearch(const Model& model, const InputSizes& sizes) : sizes_(&sizes) {
  const auto is_fixed = [](const SizeVariable& variable) { return variable.fixed.has_value(); };
  if (std::ranges::all_of(sizes.variables(), is_fixed)) return;
  model_ = model.clone();
  nodes_ = model_.graph().sorted_nodes();
}

SizeSearch::Attempt SizeSearch::attempt(SizeChoice choice) {
  for (const auto& [name, sizes] : sizes_->shapes(sizes_->resolve(choice))) {
    const Value input = model_.graph().input(name);
    if (input.type().is_tensor())
      input.set_type({input.dtype(), Shape(sizes.begin(), sizes.end())});
  }
  const Inference facts(model_);
  const auto faulty =
      std::ranges::find_if(nodes_, [&](const Node& node) { return facts.fault(node).has_value(); });
  return {std::move(choice), static_cast<std::size_t>(faulty - nodes_.begin()),
          faulty == nodes_.end() ? Ints() : clues_of(*faulty, facts)};
}

// All the sizes of one kind change together, and then each by itself.
std::vector<SizeChoice> SizeSearch::neighbours(const Attempt& from) const {
  const std::vector<SizeVariable>& variables = sizes_->variables();
  const Ints numbers = sizes_->resolve(from.choice);
  std::vector<SizeChoice> found;
  for (const SizeKind kind : {SizeKind::length, SizeKind::past, SizeKind::side, SizeKind::batch}) {
    std::set<std::int64_t> others;
    std::vector<std::vector<std::size_t>> groups(1);
    for (std::size_t index = 0; index < variables.size(); ++index) {
      const SizeVariable& variable = variables[index];
      if (numbers[index] <= largest_guess && others.size() < 12) others.insert(numbers[index]);
      if (variable.kind != kind || variable.fixed) continue;
      if (!variable.rule) groups.front().push_back(index);
      groups.push_back({index});
    }
    if (groups.front().size() < 2) groups.erase(groups.begin());
    // Sides keep their proportions if they can; one length is likelier to be wrong than all.
    if (kind != SizeKind::side) std::ranges::reverse(groups);
    for (const auto& group : groups) {
      for (const std::int64_t size : sizes_to_try(kind, others, from.clues)) {
        if (found.size() == most_neighbours) return found;
        SizeChoice& choice = found.emplace_back(from.choice);
        for (const std::size_t index : group) choice[index] = size;
      }
    }
  }
  // A size of 1 broadcasts with any other, so it would hide the right one.
  for (std::size_t index = 0; index < variables.size(); ++index) {
    if (!variables[index].fixed) found.emplace_back(from.choice)[index] = 1;
  }
  return found;
}

Ints SizeSearch::mend(const SizeChoice& choice) {
  if (nodes_.empty() || budget_ == 0) return sizes_->resolve(choice);
  Attempt best = attempt(choice);
  while (best.sound_nodes < nodes_.size()) {
    const std::size_t before = best.sound_nodes;
    for (SizeChoice& neighbour : neighbours(best)) {
      if (budget_ == 0 || best.sound_nodes == nodes_.size()) break;
      Attempt next = attempt(std::move(neighbour));
      budget_ -= std::min(budget_, next.sound_nodes + choice.size() + 20);
      if (next.sound_nodes > best.sound_nodes) best = std::move(next);
    }
    if (best.sound_nodes == before) return sizes_->resolve(choice);
  }
  return sizes_->resolve(best.choice);
}

}  // namespace onnx_surgeon
