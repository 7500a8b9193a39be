#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cancellation.h"
#include "folding.h"
#include "onnx_surgeon/evaluate.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/unwrap.h"

namespace onnx_surgeon::folding {
namespace {

bool has_constant_inputs(const Node& node, const Inference& facts) {
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && !facts.constant(node.input(i))) return false;
  }
  return true;
}

/// The bytes of a node's results, if their shapes are known.
std::optional<double> result_bytes(const Node& node, const Inference& facts) {
  double total = 0;
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    if (!node.output(i)) continue;
    const Type& type = facts.type(node.output(i));
    if (!type.shape() || bit_width(type.dtype()) == 0) return std::nullopt;
    double bytes = static_cast<double>(bit_width(type.dtype())) / 8;
    for (const Dim& dim : *type.shape()) {
      if (!dim.size()) return std::nullopt;
      bytes *= static_cast<double>(*dim.size());
    }
    total += bytes;
  }
  return total;
}

/// Whether all readers of a weight will fold, into no more than it takes itself: so it is when a
/// recurrent layer's weight is cut into gates.
bool is_only_cut_up(const Value& weight, std::size_t bytes, const Inference& facts) {
  constexpr std::size_t most_readers = 256;
  if (weight.is_output() || weight.use_count() > most_readers) return false;
  double total = 0;
  for (const Use& use : weight.uses()) {
    const Node& reader = use.node;
    const bool cuts =
        reader.is("Slice") || reader.is("Gather") || reader.is("Shape") || reader.is("Size");
    if (!cuts || !has_constant_inputs(reader, facts)) return false;
    total += result_bytes(reader, facts).value_or(1e30);
  }
  return total <= static_cast<double>(bytes + trivial_bytes);
}

/// What becomes of a node's inputs if it goes.
struct InputFate {
  /// Those that only this node reads, and their bytes.
  std::vector<Value> dying{};
  std::int64_t freed = 0;
  /// The bytes that the other readers' folds will free.
  std::int64_t promised = 0;
  /// A weight that stays for other readers.
  Value shared{};
};

InputFate fate_of_inputs(const Node& node, const Inference& facts) {
  auto inputs = node.inputs();
  std::erase(inputs, Value());
  std::ranges::sort(inputs, {}, &Value::id);
  InputFate fate;
  for (auto first = inputs.begin(), last = first; first != inputs.end(); first = last) {
    last = std::find_if(first, inputs.end(), [&](const Value& v) { return v != *first; });
    const auto tensor = first->constant();
    if (!tensor) continue;
    const std::size_t bytes = tensor->byte_size();
    if (std::cmp_equal(first->use_count(), last - first)) {
      fate.dying.push_back(*first);
      fate.freed += static_cast<std::int64_t>(bytes);
    } else if (bytes > trivial_bytes && is_only_cut_up(*first, bytes, facts)) {
      fate.promised += static_cast<std::int64_t>(bytes);
    } else if (bytes > trivial_bytes) {
      fate.shared = *first;
    }
  }
  return fate;
}

/// Importers expect a graph's outputs to come from nodes, but an early Constant holds only floats.
bool fits_constant_node(const Tensor& tensor, int opset) {
  return opset >= 9 || is_floating(tensor.dtype());
}

}  // namespace

std::vector<Rule> Folder::rules() {
  return {
      {"store-constant",
       {"Constant"},
       [this](const Node& n, Patch& p) { return store_constant(n, p); }},
      {"fold", {}, [this](const Node& n, Patch& p) { return fold(n, p); }},
      {"inline-if", {"If"}, inline_taken_branch},
  };
}

Value Folder::place(const Tensor& tensor, const Value& old, Patch& patch) {
  if (old.is_output() && fits_constant_node(tensor, patch.opset())) {
    return patch.op("Constant", {}, {{"value", tensor}});
  }
  return pool_ ? pool_->constant(tensor, patch) : patch.constant(tensor);
}

Outcome Folder::store_constant(const Node& node, Patch& patch) {
  const Value old = node.output();
  const auto tensor = old ? old.constant() : std::nullopt;
  const Graph& graph = node.graph();
  // Where a weight would have to be an input of its subgraph, or cannot be at all.
  const bool stays_a_node = graph.function() || (graph.owner() && graph.model().ir_version() < 4);
  if (!tensor || old.is_output() || stays_a_node) return no_match;
  return patch.replace(node, place(*tensor, old, patch));
}

Outcome Folder::over_budget(const Node& node) {
  too_large_.push_back(node);
  return decline("its result would grow the file past " + spell_option("max-growth"));
}

Outcome Folder::fold(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  if (node.output_count() == 0 || node.is("Constant")) return no_match;
  if (!has_constant_inputs(node, facts) && !facts.constant(node.output())) {
    if (!node.is("Shape") && !node.is("Size")) return no_match;
    return decline("it reads a size that is known only at run time");
  }
  if (has_trait(node, Trait::quantizes)) return decline("quantisation is left alone");
  if (is_magnified_cast(node, facts)) return decline("a normalisation would magnify its rounding");
  if (node.is("If") || node.graph().model().find_function(node)) {
    // Inference knows small results; the rest waits for the body to be inlined.
    if (!facts.constant(node.output()) || node.output_count() > 1) return no_match;
  } else if (!is_deterministic(node)) {
    return decline("it is random, or its operator is unknown");
  }
  if (node.is("Identity") && node.input(0).constant() && !node.output().is_output()) {
    return patch.replace(node, node.input(0));
  }
  return compute(node, patch);
}

Outcome Folder::compute(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const InputFate fate = fate_of_inputs(node, facts);
  std::int64_t allowed = budget_.largest() + fate.freed + fate.promised;
  if (fate.shared) allowed = std::min<std::int64_t>(allowed, trivial_bytes);
  const auto too_large = [&] {
    return fate.shared
               ? decline("that would copy " + quote(fate.shared.name()) + ", which others read")
               : over_budget(node);
  };
  if (result_bytes(node, facts) > static_cast<double>(allowed)) return too_large();

  Evaluation result;
  for (const Value& output : node.outputs()) result.outputs.push_back(facts.constant(output));
  if (std::ranges::any_of(result.outputs, [](const auto& tensor) { return !tensor; })) {
    if (!has_constant_inputs(node, facts)) return no_match;
    std::vector<std::optional<Tensor>> inputs;
    inputs.reserve(node.input_count());
    for (const Value& input : node.inputs()) inputs.push_back(facts.constant(input));
    result = evaluate(node, inputs, static_cast<std::size_t>(allowed));
  }
  if (!result && use_runtime_) result.outputs = evaluate_in_runtime(node, facts);
  if (result.outputs.size() != node.output_count()) return decline(result.refusal);

  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    const Value old = node.output(i);
    if (!old || old.use_count() == 0) continue;
    if (!result.outputs[i]) return decline(result.refusal);
    if (old.is_output() && node.is("Identity") &&
        !fits_constant_node(*result.outputs[i], patch.opset())) {
      return no_match;
    }
    bytes += static_cast<std::int64_t>(result.outputs[i]->byte_size());
  }
  if (bytes > allowed) return too_large();

  std::vector<Value> values(node.output_count());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!node.output(i) || node.output(i).use_count() == 0) continue;
    values[i] = place(*result.outputs[i], node.output(i), patch);
    if (values[i].use_count() > 0)
      bytes -= static_cast<std::int64_t>(result.outputs[i]->byte_size());
  }
  // The pieces of a weight that is only cut up add up to no more than the weight.
  const std::int64_t growth = fate.promised > 0 ? 0 : bytes - fate.freed;
  if (!budget_.allows(growth)) return too_large();
  budget_.spend(growth, fate.dying, values.front());
  return patch.replace(node, values);
}

void Folder::summarise(Report& report) const {
  std::set<std::size_t> left;
  for (const Node& node : too_large_) {
    if (!node.is_erased()) left.insert(node.id());
  }
  if (left.empty()) return;
  report.counts["left unfolded"] = left.size();
  report.notes.push_back(fmt::format("nodes left unfolded to stay within {} ({} bytes): {}",
                                     spell_option("max-growth"), budget_.total(), left.size()));
}

}  // namespace onnx_surgeon::folding
