// The proof for axes other than the batch: the sizes at which the model is compared with itself.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/spelling.h"
#include "reshape_inputs.h"
#include "size_comparison.h"

namespace onnx_surgeon::resizing {
namespace {

/// An axis of an input that had a fixed size, and gets another or none.
struct ChangedAxis {
  std::string input;
  std::size_t axis = 0;
  std::int64_t old = 0;
  Dim now{};
  /// For an opened axis: 2 for the first symbol, 3 for the next, so that none is tried as another.
  std::int64_t factor = 0;
};

using SizeChoice = std::function<std::int64_t(const ChangedAxis&)>;

std::vector<ChangedAxis> changed_axes(const InputShapes& shapes) {
  std::vector<ChangedAxis> changed;
  std::map<std::string, std::int64_t> factors;
  for (const auto& [input, shape] : shapes) {
    for (std::size_t axis = 0; input.shape() && axis < shape.size(); ++axis) {
      const auto old = (*input.shape())[axis].size();
      const Dim& now = shape[axis];
      if (!old || old == now.size()) continue;
      ChangedAxis& made = changed.emplace_back(input.name(), axis, *old, now);
      if (now.size()) continue;
      const std::string key = now.symbol().empty() ? "?" + std::to_string(*old) : now.symbol();
      made.factor = factors.emplace(key, std::ssize(factors) + 2).first->second;
    }
  }
  return changed;
}

/// A copy in which nothing hides a size: functions are inlined, defaults are constants, and every
/// axis of the inputs that stays open has a number.
Model definite_copy(const Model& model, const InputShapes& shapes) {
  constexpr std::int64_t some_length = 64;
  Model copy = model.clone();
  if (!copy.functions().empty()) inline_functions(copy);
  std::map<std::string, Shape> wanted;
  for (const auto& [input, shape] : shapes) wanted[input.name()] = shape;
  for (const Value input : copy.graph().inputs()) {
    const auto asked = wanted.find(input.name());
    if (input.initializer() && asked == wanted.end()) {
      copy.graph().remove_input(input);
    } else if (auto shape = input.shape()) {
      for (std::size_t axis = 0; axis < shape->size(); ++axis) {
        const auto given = asked == wanted.end() ? std::nullopt : asked->second[axis].size();
        (*shape)[axis] =
            (*shape)[axis].size().value_or(given.value_or(axis == 0 ? 1 : some_length));
      }
      input.set_type(input.type().with_shape(shape));
    }
  }
  return copy;
}

class Trials {
 public:
  Trials(Model copy, std::vector<ChangedAxis> axes)
      : copy_(std::move(copy)), axes_(std::move(axes)), old_(copy_) {}

  std::optional<Obstacle> obstacle_at(const SizeChoice& choose) {
    Ints old_sizes;
    for (const ChangedAxis& changed : axes_) {
      const Value input = copy_.graph().input(changed.input);
      Shape shape = *input.shape();
      shape[changed.axis] = choose(changed);
      input.set_type(input.type().with_shape(shape));
      if (choose(changed) != changed.old) old_sizes.push_back(changed.old);
      tried_ = quote(changed.input) + " " + to_string(shape);
    }
    return SizeComparison(old_, Inference(copy_), old_sizes).first_obstacle(copy_.graph());
  }

  std::string account(const Obstacle& obstacle) const {
    return obstacle.fails ? fmt::format("with {}, {}", tried_, obstacle.reason) : obstacle.reason;
  }

  Error refusal(const Obstacle& obstacle) const {
    return Error(ErrorCode::shape_mismatch,
                 "it may have the old size built in: " + account(obstacle))
        .at(obstacle.node)
        .hint("export the model again, at the new size or with open ones; " + spell_flag("force") +
              " skips this proof");
  }

 private:
  Model copy_;
  std::vector<ChangedAxis> axes_;
  Inference old_;
  std::string tried_;
};

std::int64_t larger(const ChangedAxis& axis) {
  constexpr std::int64_t largest = std::int64_t{1} << 40U;
  return axis.now.size().value_or(std::clamp<std::int64_t>(axis.old, 1, largest) * axis.factor);
}

std::int64_t smaller(const ChangedAxis& axis) {
  return axis.now.size().value_or(axis.old >= 4 ? axis.old / 2 : larger(axis));
}

/// An axis that grows and one that shrinks can hide each other, as when height and width swap.
std::array<SizeChoice, 2> one_way_at_a_time(const SizeChoice& choose) {
  return {[choose](const ChangedAxis& axis) { return std::max(axis.old, choose(axis)); },
          [choose](const ChangedAxis& axis) { return std::min(axis.old, choose(axis)); }};
}

}  // namespace

void require_no_built_in_size(const Model& model, const InputShapes& shapes, Report& report) {
  const std::vector<ChangedAxis> axes = changed_axes(shapes);
  if (axes.empty()) return;
  Trials trials(definite_copy(model, shapes), axes);
  const bool opens =
      std::ranges::any_of(axes, [](const ChangedAxis& axis) { return axis.factor > 0; });
  const auto warn = [&](const Obstacle& obstacle) {
    return fmt::format("not every size will do: {} fails {}", describe(obstacle.node),
                       trials.account(obstacle));
  };

  SizeChoice choice = larger;
  if (const auto obstacle = trials.obstacle_at(larger)) {
    // A table of positions bounds a length without fixing it.
    const Error error = trials.refusal(*obstacle);
    const std::string bound = warn(*obstacle);
    choice = smaller;
    if (!opens || !obstacle->fails || trials.obstacle_at(choice)) throw Error(error);
    report.warnings.push_back(bound);
  }
  const auto grows = [&](const ChangedAxis& axis) { return choice(axis) > axis.old; };
  const auto shrinks = [&](const ChangedAxis& axis) { return choice(axis) < axis.old; };
  if (std::ranges::any_of(axes, grows) && std::ranges::any_of(axes, shrinks)) {
    for (const SizeChoice& part : one_way_at_a_time(choice)) {
      if (const auto obstacle = trials.obstacle_at(part)) throw trials.refusal(*obstacle);
    }
  }
  if (!opens) return;
  // A pyramid needs a multiple of its coarsest stride, as it does when exported with open sizes.
  const auto odd = trials.obstacle_at(
      [&](const ChangedAxis& axis) { return choice(axis) + (axis.factor > 0 ? 1 : 0); });
  if (odd && odd->fails) report.warnings.push_back(warn(*odd));
}

}  // namespace onnx_surgeon::resizing
