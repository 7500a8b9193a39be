// Arithmetic on positions, sizes and indices.

#include <algorithm>

#include "queries.h"
#include "rules.h"

namespace onnx_surgeon::mixed_precision {
namespace {

/// A layer's weights, as opposed to a list of frequencies or a small constant.
bool is_learnt_matrix(const Tensor& tensor) {
  const auto is_long = [](std::int64_t size) { return size > 1; };
  return tensor.size() > max_small_weight && std::ranges::count_if(tensor.dims(), is_long) > 1;
}

bool is_wave(const Node& node) { return node.is({"Sin", "Cos", "Tan"}); }

bool is_plain_arithmetic(const Node& node) {
  return only_moves_data(node) || node.is({"Range", "CumSum"}) ||
         has_trait(node, Trait::elementwise | Trait::broadcasts | Trait::reduces);
}

/// The float32 values that `is_step` nodes compute from nothing but integers, booleans, small
/// constants and, if `from_inputs`, the inputs of graphs.
template <class IsStep>
std::unordered_set<Value> formulas(const Survey& survey, bool from_inputs, const IsStep& is_step) {
  std::unordered_set<Value> found;
  for (const Value value : survey.floats) {
    const auto tensor = stored_tensor(value);
    if (tensor ? !is_learnt_matrix(*tensor) : from_inputs && value.is_input()) found.insert(value);
  }
  const auto qualifies = [&](Value value) {
    return found.contains(value) || !survey.is_float.contains(value);
  };
  for (const Node& node : survey.nodes) {
    if (!is_step(node) || !std::ranges::all_of(elements_read_by(node), qualifies)) continue;
    for (const Value output : node.outputs()) {
      if (survey.is_float.contains(output)) found.insert(output);
    }
  }
  return found;
}

/// Keeps the nodes that compute `pending`, as far back as `follows` the values.
template <class Follows>
void keep_upstream(Survey& survey, std::vector<Value> pending, Reason reason,
                   const Follows& follows) {
  std::unordered_set<Node> seen;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (!survey.is_float.contains(value) || !follows(value)) continue;
    const auto producer = value.producer();
    if (!producer || producer->is("Constant")) {
      survey.exact.insert(value);
    } else if (seen.insert(*producer).second) {
      survey.kept.try_emplace(*producer, Cause{reason});
      std::ranges::copy(elements_read_by(*producer), std::back_inserter(pending));
    }
  }
}

bool may_compute_sizes(const Node& node) {
  return only_moves_data(node) ||
         node.is({"Add", "Sub", "Mul", "Div", "Floor", "Ceil", "Round", "Max", "Min", "Clip", "Neg",
                  "Pow", "Sqrt", "Reciprocal", "ReduceProd", "Range"});
}

void keep_what_ends_as_a_size(Survey& survey, const Inference& facts) {
  std::vector<Value> sizes;
  for (const Node& node : survey.nodes) {
    const bool truncates = has_trait(node, Trait::casts) && is_integer(facts.dtype(node.output()));
    for (std::size_t index = 0; index < node.input_count(); ++index) {
      if (truncates || must_stay_exact(node, index)) sizes.push_back(node.input(index));
    }
  }
  keep_upstream(survey, std::move(sizes), Reason::sizes, [](Value value) {
    const auto producer = value.producer();
    return !producer || may_compute_sizes(*producer);
  });
}

void keep_what_starts_from_sizes(Survey& survey, const Inference& facts) {
  const std::unordered_set<Value> formula = formulas(
      survey, false, [](const Node& node) { return is_plain_arithmetic(node) && !is_wave(node); });
  const auto in_formula = [&](Value value) { return formula.contains(value); };
  std::unordered_set<Value> counts;
  // Narrower integers are pixels or samples.
  const auto is_count = [&](Value value) {
    return counts.contains(value) ||
           (survey.discrete.contains(value) && bit_width(facts.dtype(value)) >= 32);
  };
  std::vector<Value> results;
  for (const Node& node : survey.nodes) {
    const std::vector<Value> operands = data_inputs(node);
    if (!node.is("Range") && std::ranges::none_of(operands, is_count)) continue;
    if (in_formula(node.output())) {
      std::ranges::copy_if(node.outputs(), std::inserter(counts, counts.end()), in_formula);
      // To round a count that is only moved is no worse than to round it afterwards.
      if (!only_moves_data(node)) results.push_back(node.output());
    } else if (has_trait(node, Trait::boolean) && std::ranges::all_of(operands, in_formula)) {
      survey.kept.try_emplace(node, Cause{Reason::sizes});
      results.insert(results.end(), operands.begin(), operands.end());
    }
  }
  keep_upstream(survey, std::move(results), Reason::sizes, in_formula);
}

}  // namespace

void keep_position_arithmetic(Survey& survey) {
  std::vector<Node> waves;
  std::ranges::copy_if(survey.nodes, std::back_inserter(waves), is_wave);
  if (waves.empty()) return;
  const std::unordered_set<Value> formula = formulas(survey, true, [](const Node& node) {
    return is_plain_arithmetic(node) || has_trait(node, Trait::matrix_product) ||
           node.is({"Einsum", "If"});
  });
  std::vector<Value> results(waves.size());
  std::ranges::transform(waves, results.begin(), [](const Node& wave) { return wave.output(); });
  keep_upstream(survey, std::move(results), Reason::positions,
                [&](Value value) { return formula.contains(value); });
}

void keep_size_arithmetic(Survey& survey, const Inference& facts) {
  keep_what_ends_as_a_size(survey, facts);
  keep_what_starts_from_sizes(survey, facts);
  for (const Node& node : survey.nodes) {
    if (node.is("Range")) survey.kept.try_emplace(node, Cause{Reason::sizes});
  }
}

}  // namespace onnx_surgeon::mixed_precision
