// Batch rules for If, Loop and Scan, which follow the batch into their bodies.

#include <fmt/format.h>

#include "onnx_surgeon/toolkit.h"
#include "proof.h"

namespace onnx_surgeon::resizing {
namespace {

/// The layout of a body's output, which must not be a size or have slipped from the proof.
std::optional<BatchAxis> body_result(const NodeProof& step, Value output) {
  if (step.proof.is_lost(output)) NodeProof::gives_up("its body has no proof");
  if (step.proof.growth(output)) NodeProof::gives_up("its body returns the batch size");
  return step.proof.layout(output);
}

void carry_if(const NodeProof& step) {
  if (step.layout(0)) NodeProof::mixes("one sample chooses the branch for all");
  step.require_fixed(0);
  // A branch that is never taken needs no proof.
  const Graph* taken = step.facts.taken_branch(step.node);
  const Graph& first = taken ? *taken : step.node.subgraph("then_branch");
  const Graph& second = taken ? *taken : step.node.subgraph("else_branch");
  step.proof.follow(first);
  if (&second != &first) step.proof.follow(second);
  const std::vector<Value> firsts = first.outputs();
  const std::vector<Value> seconds = second.outputs();
  if (firsts.size() != seconds.size()) NodeProof::gives_up("its branches differ in their outputs");
  for (std::size_t index = 0; index < firsts.size(); ++index) {
    const auto layout = body_result(step, firsts[index]);
    if (layout != body_result(step, seconds[index])) {
      NodeProof::gives_up("its branches hold the batch in different ways");
    }
    if (layout) step.proof.set(step.node.output(index), *layout);
  }
}

std::int64_t scan_axis(const Node& node, std::string_view attribute, std::size_t index) {
  const Ints axes = node.ints_attribute(attribute).value_or(Ints{});
  return index < axes.size() ? axes[index] : 0;
}

void enter_body(const NodeProof& step, const std::vector<Value>& inputs,
                std::size_t first_scanned) {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    auto layout = step.layout(index);
    if (!layout) {
      step.require_fixed(index);
      continue;
    }
    if (index >= first_scanned) {
      const auto axis = normalize_axis(
          scan_axis(step.node, "scan_input_axes", index - first_scanned), step.rank(index));
      if (axis == layout->axis) NodeProof::gives_up("it steps along the batch axis");
      layout->axis -= axis < layout->axis ? 1 : 0;
    }
    step.proof.set(inputs[index], *layout);
  }
}

void carry_iteration(const NodeProof& step) {
  const Node& node = step.node;
  const Graph& body = node.subgraph("body");
  const std::vector<Value> inputs = body.inputs();
  const std::vector<Value> outputs = body.outputs();
  // A Loop takes a count and a condition first, and its body returns a condition first.
  const std::size_t controls = node.is("Loop") ? 2 : 0;
  const std::size_t conditions = controls / 2;
  const auto scanned = static_cast<std::size_t>(node.int_attribute("num_scan_inputs", 0));
  if (node.opset() < 9 && node.is("Scan")) NodeProof::gives_up("it has a batch axis of its own");
  if (scanned > inputs.size() || inputs.size() - scanned < controls ||
      outputs.size() + conditions < inputs.size() - scanned) {
    NodeProof::gives_up("its body does not fit it");
  }
  const std::size_t states = inputs.size() - controls - scanned;
  for (std::size_t control = 0; control < controls; ++control) step.require_fixed(control);
  enter_body(step, inputs, controls + states);
  step.proof.follow(body);

  if (conditions > 0 && body_result(step, outputs[0]))
    NodeProof::mixes("one sample ends the loop for all");
  for (std::size_t index = 0; index + conditions < outputs.size(); ++index) {
    const Value output = outputs[index + conditions];
    auto layout = body_result(step, output);
    if (index < states && layout != step.layout(index + controls)) {
      NodeProof::gives_up(
          fmt::format("{} starts and goes on with different batch axes", quote(output.name())));
    }
    if (!layout) continue;
    if (index >= states) {
      const std::int64_t axis = scan_axis(node, "scan_output_axes", index - states);
      const bool stacks_before =
          axis == 0 || normalize_axis(axis, step.shape(output).size() + 1) <= layout->axis;
      layout->axis += stacks_before ? 1 : 0;
    }
    step.proof.set(node.output(index), *layout);
  }
}

}  // namespace

void add_control_rules(BatchRules& rules) {
  add_rule(rules, carry_if, {"If"});
  add_rule(rules, carry_iteration, {"Loop", "Scan"});
}

}  // namespace onnx_surgeon::resizing
