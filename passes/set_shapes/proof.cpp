#include "proof.h"

#include <algorithm>

#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::resizing {
namespace {

BatchRule find_rule(const Node& node) {
  static const BatchRules rules = [] {
    BatchRules all;
    add_layer_rules(all);
    add_axis_rules(all);
    add_reshaping_rules(all);
    add_control_rules(all);
    return all;
  }();
  const auto found = rules.find(node.qualified_type());
  if (node.graph().model().find_function(node)) return nullptr;
  return found == rules.end() ? rule_for_traits(node) : found->second;
}

void carry_custom(const NodeProof& step, std::size_t batched_inputs) {
  if (!step.layout(0)) NodeProof::gives_up("its first input holds no samples");
  step.require_axis(*step.layout(0), 0);
  for (std::size_t input = 1; input < batched_inputs; ++input) {
    if (step.layout(input) != step.layout(0))
      NodeProof::gives_up("its inputs hold the batch in different ways");
  }
  step.require_fixed_from(batched_inputs);
  step.result(*step.layout(0));
}

void carry_axes(const NodeProof& step, const CustomOperator& custom) {
  const Node& node = step.node;
  std::size_t first = 0;
  while (first < node.input_count() && !step.layout(first)) ++first;
  if (first == node.input_count()) NodeProof::gives_up("it computes with the batch size");
  const BatchAxis batch = *step.layout(first);
  const auto axes = custom.batch_axes(node, step.facts, batch.axis);
  if (!axes) NodeProof::gives_up("its plugin has no rule for these inputs");
  for (std::size_t input = 0; input < node.input_count(); ++input) {
    if (!node.input(input)) continue;
    const auto axis = input < axes->inputs.size() ? axes->inputs[input] : std::nullopt;
    if (!axis) {
      step.require_fixed(input);
    } else if (!step.layout(input)) {
      step.spread(input, *axis, node.input(first));
    } else if (step.layout(input) != batch.at(*axis)) {
      NodeProof::gives_up("its inputs hold the batch in different ways");
    }
  }
  for (std::size_t output = 0; output < axes->outputs.size(); ++output)
    step.proof.set(node.output(output), batch.at(axes->outputs[output]));
}

}  // namespace

void add_rule(BatchRules& rules, BatchRule rule, const std::vector<std::string_view>& op_types) {
  for (const std::string_view op_type : op_types) rules.emplace(op_type, rule);
}

void Proof::follow(const Graph& graph) {
  for (const Node& node : graph.sorted_nodes()) {
    try {
      visit(node);
    } catch (const Unproved& gap) {
      const std::string cause = gap.mixes
                                    ? "samples would mix, as " + gap.reason
                                    : "cannot prove that samples stay apart, as " + gap.reason;
      if (!batch.is_forced && (gap.mixes || !batch.was_dynamic)) {
        throw Error(ErrorCode::unsupported, cause)
            .at(node)
            .hint("extract the part before this node; or " + spell_flag("force") +
                  " skips this proof");
      }
      warnings.add(describe(node),
                   cause + (batch.is_forced ? "" : "; trusting the model's dynamic batch axis"));
      for (const Value output : node.outputs()) {
        if (output) lost_.insert(output);
      }
    }
  }
}

void Proof::visit(const Node& node) {
  const std::vector<Value> reads = values_read_by(node);
  if (std::ranges::any_of(reads, [&](Value value) { return is_lost(value); })) {
    for (const Value output : node.outputs()) {
      if (output) lost_.insert(output);
    }
    return;
  }
  if (std::ranges::none_of(reads, [&](Value value) { return layout(value) || growth(value); }))
    return;

  const NodeProof step(*this, node);
  if (follow_sizes(step)) return;
  const CustomOperator* custom = find_custom_operator(node);
  if (custom && custom->batch_axes) return carry_axes(step, *custom);
  if (const BatchRule rule = find_rule(node)) return rule(step);
  if (custom && custom->batched_inputs > 0) return carry_custom(step, custom->batched_inputs);
  NodeProof::gives_up(node.graph().model().find_function(node)
                          ? "it calls a function (" + spell_pass("inline") + " opens it)"
                          : "there is no rule for this operator");
}

std::size_t Proof::apply_edits() {
  for (const auto& change : edits_) change();
  return edits_.size();
}

std::optional<BatchAxis> Proof::layout(Value value) const {
  const auto found = layouts_.find(value);
  return found == layouts_.end() ? std::nullopt : std::optional(found->second);
}

void Proof::set(Value value, const BatchAxis& layout) {
  if (value) layouts_[value] = layout;
}

const Ints* Proof::growth(Value value) const {
  const auto found = growths_.find(value);
  return found == growths_.end() ? nullptr : &found->second;
}

void Proof::set_growth(Value value, Ints growth) {
  if (value && growth != Ints(growth.size(), fixed)) growths_[value] = std::move(growth);
}

}  // namespace onnx_surgeon::resizing
