#include "reduce/values.h"

#include <algorithm>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/passes/cleanup.h"
#include "onnx_surgeon/traits.h"
#include "reduce/bodies.h"

namespace onnx_surgeon::reduction {
namespace {

/// Whether the user's inputs or options are at fault, and not the model or the runtime.
bool is_misuse(const Error& error) {
  return error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::not_found ||
         error.code() == ErrorCode::shape_mismatch;
}

/// Makes `graph`'s values computable in the main graph, where `copies` then has them.
bool bring_to_main_graph(Graph& graph, ValueMap& copies) {
  std::vector<Graph*> nest;
  for (Graph* at = &graph; at->owner(); at = &at->owner()->graph()) nest.insert(nest.begin(), at);
  Builder build = Builder::at_end(graph.model().graph());
  for (const Graph* body : nest) {
    if (!can_unroll(*body)) return false;
    copy_first_iteration(*body, build, copies);
  }
  return true;
}

/// Runs what `values` need. This takes the rest of the model away.
void compute(Case& subject, const std::vector<Value>& values, Contents& into) {
  ValueMap copies;
  if (!bring_to_main_graph(values.front().graph(), copies)) {
    throw Error(ErrorCode::unsupported, "a body cannot be run by itself");
  }
  std::vector<Value> outputs;
  std::unordered_map<std::string, Value> originals;
  for (const Value& value : values) {
    outputs.push_back(copies.contains(value) ? copies.at(value) : value);
    originals.emplace(outputs.back().name(), value);
  }
  subject.model.graph().set_outputs(outputs);
  cleanup(subject.model, {.drop_unused_inputs = true});
  for (const auto& [name, tensor] : Session(subject.model).run(needed_inputs(subject))) {
    if (originals.contains(name)) into.tensors.emplace(originals.at(name), tensor);
  }
}

std::optional<Tensor> make_up(const Value& value, const Type& type) {
  // Made-up sizes or axes would only break the node that reads them.
  const bool is_setting = std::ranges::any_of(value.uses(), [](const Use& use) {
    return input_role(use.node, use.index) == InputRole::setting;
  });
  if (is_setting || !type.is_tensor() || !is_complete(type)) return std::nullopt;
  const Model holder;
  holder.graph().add_input(value.name(), type);
  try {
    return sample_inputs(holder, {.seed = value.id()}).front().second;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

bool is_complete(const Type& type) {
  return type.is_known() &&
         (!type.is_tensor() || (type.dtype() != DataType::undefined && type.shape()));
}

Case first_case(const Model& model, const SampleOptions& options, bool run) {
  Case first{model.clone(), options.inputs};
  try {
    first.inputs = sample_inputs(model, options);
    if (run) first.inputs = find_samples(model, Session(model), options).front().inputs;
  } catch (const Error& error) {
    if (is_misuse(error)) throw;
  }
  return first;
}

NamedTensors needed_inputs(const Case& subject) {
  NamedTensors needed = subject.inputs;
  std::erase_if(needed, [&](const auto& entry) {
    const Value input = subject.model.graph().find_value(entry.first);
    return !input || !input.is_input();
  });
  return needed;
}

void fix_input_sizes(const Case& subject) {
  for (const auto& [name, tensor] : needed_inputs(subject)) {
    const Value input = subject.model.graph().input(name);
    if (input.type().is_tensor()) input.set_type(input.type().with_shape(tensor.type().shape()));
  }
}

bool runs(const Case& subject) {
  try {
    Session(subject.model).run(subject.inputs);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Contents contents_of(Case& subject, const std::vector<Value>& values, bool run) {
  Contents contents;
  if (values.empty()) return contents;
  std::string obstacle = "the model is not run";
  if (run) {
    try {
      const Transaction undone(subject.model);
      compute(subject, values, contents);
      return contents;
    } catch (const Error& error) {
      obstacle = error.message();
    }
  }
  const Transaction undone(subject.model);
  fix_input_sizes(subject);
  const Inference facts(subject.model);
  for (const Value& value : values) {
    if (const auto known = facts.constant(value)) {
      contents.tensors.emplace(value, *known);
    } else if (const auto made = make_up(value, facts.declarable_type(value))) {
      contents.tensors.emplace(value, *made);
      contents.made_up = obstacle;
    }
  }
  return contents;
}

}  // namespace onnx_surgeon::reduction
