#include "general_repairs.h"

#include <algorithm>
#include <unordered_map>

#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/write_out.h"

namespace onnx_surgeon::mending {
namespace {

using repairs::Repair;

/// Computes values from constants, however large, through a bounded number of nodes.
class Computation {
 public:
  explicit Computation(const Inference& facts) : facts_(facts) {}

  std::optional<Tensor> of(Value value) {
    if (auto known = facts_.constant(value)) return known;
    const auto producer = value.producer();
    if (!results_.contains(value) && producer) compute(*producer);
    return results_[value];
  }

 private:
  static constexpr std::size_t most_nodes = 64;
  static constexpr std::size_t most_bytes = std::size_t{256} << 20U;

  void compute(const Node& node) {
    // Folding these would take the quantisation out of the model.
    if (++nodes_ > most_nodes || has_trait(node, Trait::quantizes)) return;
    std::vector<std::optional<Tensor>> inputs;
    for (const Value input : node.inputs()) {
      inputs.push_back(input ? of(input) : std::nullopt);
      if (input && !inputs.back()) return;
    }
    const Evaluation evaluation = evaluate(node, inputs, most_bytes);
    for (std::size_t index = 0; evaluation && index < node.output_count(); ++index) {
      if (node.output(index)) results_[node.output(index)] = evaluation.outputs[index];
    }
  }

  const Inference& facts_;
  std::unordered_map<Value, std::optional<Tensor>> results_;
  std::size_t nodes_ = 0;
};

Outcome omit_outputs(const Node& node, const Violations& violations) {
  const auto excess = std::ranges::find(violations, Violation::Kind::unread_outputs,  //
                                        &Violation::kind);
  const Signature* signature = excess != violations.end() && node.is_standard()
                                   ? find_signature(node.op_type(), node.opset())
                                   : nullptr;
  if (!signature || signature->outputs.variadic) return no_match;
  if (node.is("BatchNormalization")) return decline("its other outputs put it in training mode");
  // A past needs its present.
  if (node.is("Attention") && node.input(4)) return no_match;
  const FormalParameter* first = signature->outputs.at(excess->index);
  if (first && first->required) return no_match;
  const std::size_t before = node.output_count();
  for (std::size_t index = before; index-- > excess->index;) node.omit_output(index);
  return node.output_count() < before ? edited : no_match;
}

/// Names that are empty at the end of the list count as outputs too, and only a new node has none.
Outcome drop_empty_outputs(const Node& node, Patch& patch, const Violations& violations) {
  std::vector<Value> outputs = node.outputs();
  const auto has_excess = std::ranges::count(violations, Violation::Kind::unread_outputs,  //
                                             &Violation::kind) > 0;
  if (!has_excess || outputs.back() || !node.subgraphs().empty()) return no_match;
  while (!outputs.empty() && !outputs.back()) outputs.pop_back();
  const Node shorter = patch.node({.op_type = node.op_type(),
                                   .inputs = node.inputs(),
                                   .attributes = node.attributes(),
                                   .output_count = outputs.size(),
                                   .domain = node.domain()});
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index]) outputs[index] = shorter.output(index);
    if (!outputs[index]) shorter.omit_output(index);
  }
  outputs.resize(node.output_count());
  return patch.replace(node, outputs);
}

Outcome store_inputs(const Node& node, Patch& patch, const Violations& violations) {
  Outcome outcome = no_match;
  for (const Violation& violation : violations) {
    if (violation.kind != Violation::Kind::computed_input) continue;
    const Value input = node.input(violation.index);
    if (const auto tensor = Computation(patch.facts()).of(input)) {
      node.set_input(violation.index, patch.constant(*tensor, input.name()));
      outcome = edited;
    } else if (!outcome.applied && !input.is_input()) {
      outcome = decline("it does not follow from constants and fixed shapes");
    }
  }
  return outcome;
}

Outcome fold_node(const Node& node, Patch& patch) {
  Computation computation(patch.facts());
  std::vector<Value> results;
  for (const Value output : node.outputs()) {
    const bool is_read = output && output.use_count() > 0;
    const auto tensor = is_read ? computation.of(output) : std::nullopt;
    if (is_read && !tensor) return no_match;
    results.push_back(tensor ? patch.constant(*tensor) : Value());
  }
  return patch.replace(node, results);
}

Outcome write_node_out(const Node& node, Patch& patch) {
  if (!node.is_standard() || find_custom_operator(node)) return no_match;
  const auto results = write_out_operator(node, patch.facts(), patch);
  if (!results) return no_match;
  for (const Node& added : patch.added()) allow_computed_zeros(added, patch.facts());
  return patch.replace(node, *results);
}

}  // namespace

std::vector<Repair> light_repairs(const Violations& current) {
  const auto omit = [&current](const Node& node, Patch& patch) {
    const Outcome outcome = omit_outputs(node, current);
    return outcome.applied || !outcome.reason.empty() ? outcome
                                                      : drop_empty_outputs(node, patch, current);
  };
  const auto store = [&current](const Node& node, Patch& patch) {
    return store_inputs(node, patch, current);
  };
  return {{{.name = "omit-outputs", .apply = omit}, "omit the outputs that nothing reads"},
          {{.name = "fold", .apply = fold_node}, "replace it with its constant result"},
          {{.name = "store-constants", .apply = store}, "compute the input now, and store it"}};
}

std::vector<Repair> lowerings_of(const std::string& type, const CustomOperator& custom) {
  std::vector<Lowering> lowerings{{"write it in standard operators", custom.lower}};
  std::ranges::copy(custom.other_lowerings, std::back_inserter(lowerings));
  std::vector<Repair> found;
  for (const Lowering& lowering : lowerings) {
    const auto apply = [&custom, write = lowering.write](const Node& node, Patch& patch) {
      if (find_custom_operator(node) != &custom) return no_match;
      if (custom.minimum_opset && custom.minimum_opset(node, patch.facts()) > patch.opset())
        return decline("its lowering needs a newer opset");
      return patch.replace(node, write(node, patch.facts(), patch));
    };
    const auto caveat = [&custom, own = lowering.caveat](const Node& node) {
      return own.empty() && custom.lowering_caveat ? custom.lowering_caveat(node) : own;
    };
    found.push_back({.rule = {.name = "lower", .roots = {type}, .apply = apply},
                     .summary = lowering.summary,
                     .caveat = caveat});
  }
  return found;
}

Repair writing_out() {
  return {{.name = "write-out", .apply = write_node_out}, "write it out in simpler operators"};
}

}  // namespace onnx_surgeon::mending
