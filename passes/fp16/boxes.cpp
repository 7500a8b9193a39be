#include <algorithm>

#include "queries.h"
#include "rules.h"

namespace onnx_surgeon::mixed_precision {
namespace {

bool suppresses_boxes(const Node& node) {
  const CustomOperator* custom = node.is_standard() ? nullptr : find_custom_operator(node);
  return node.is("NonMaxSuppression") || (custom && custom->describe_boxes);
}

bool is_layer(const Node& node) {
  if (!node.is_standard() || has_trait(node, Trait::convolves)) return true;
  const auto is_weight = [](const Value& input) {
    const auto adapts = [](const Node& step) {
      return has_trait(step, Trait::casts | Trait::quantizes | Trait::moves_data);
    };
    return input && stored_tensor(look_through(input, adapts));
  };
  return sums_products(node) && std::ranges::any_of(node.inputs(), is_weight);
}

bool is_described(const Value& output) {
  try {
    return describe_boxes(output).has_value();
  } catch (const Error&) {
    // A record that no longer fits is still that of a detector.
    return true;
  }
}

}  // namespace

void keep_box_arithmetic(Survey& survey) {
  if (survey.nodes.empty()) return;
  std::vector<Value> pending = survey.nodes.back().graph().model().graph().outputs();
  std::erase_if(pending, std::not_fn(is_described));
  for (const Node& node : survey.nodes) {
    if (suppresses_boxes(node))
      std::ranges::copy(elements_read_by(node), std::back_inserter(pending));
  }
  std::unordered_set<Node> seen;
  while (!pending.empty()) {
    const auto node = pending.back().producer();
    pending.pop_back();
    if (!node || !seen.insert(*node).second || is_layer(*node)) continue;
    survey.kept.try_emplace(*node, Cause{Reason::boxes});
    std::ranges::copy(elements_read_by(*node), std::back_inserter(pending));
  }
}

}  // namespace onnx_surgeon::mixed_precision
