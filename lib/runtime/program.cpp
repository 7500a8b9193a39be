#include "runtime/program.h"

#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/spelling.h"
#include "runtime/parts.h"
#include "runtime/random.h"
#include "runtime/run.h"

namespace onnx_surgeon::runtime {
namespace {

/// ONNX Runtime crashes on a call that has fewer outputs than its function.
void require_whole_calls(const Model& model) {
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) {
      const Function* function = model.find_function(node);
      if (!function || node.output_count() >= function->body().outputs().size()) continue;
      throw Error(ErrorCode::runtime_failure,
                  "ONNX Runtime cannot load a call that leaves out some of its function's outputs")
          .at(node)
          .hint("open the function with " + spell_pass("inline"));
    }
  }
}

}  // namespace

Program prepare_program(const Model& model, const SessionOptions& options) {
  Model standard = runnable_copy(model);
  const bool rounds = uses_half(standard);
  Program program{.is_seeded = options.seed && !random_nodes(standard).empty()};
  // A function's types and draws differ from call to call.
  if (rounds || program.is_seeded) inline_functions(standard);
  require_whole_calls(standard);
  if (program.is_seeded) seed_random_nodes(standard, *options.seed);

  // These two ask for what ONNX Runtime does with the whole.
  if (options.optimize || options.trust_declared_shapes) {
    program.parts.push_back({std::move(standard)});
  } else {
    for (Model& part : split_into_parts(std::move(standard))) {
      program.parts.push_back({std::move(part)});
    }
  }
  if (!rounds && !options.measure) return program;
  for (auto& [part, probes] : program.parts) {
    const DataTypes dtypes = infer_data_types(part);
    if (options.measure) probes.emplace(part.graph(), dtypes);
    if (rounds) round_explicitly(part, dtypes);
    if (probes) probes->attach(part.graph());
  }
  return program;
}

}  // namespace onnx_surgeon::runtime
