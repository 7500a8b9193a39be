#include "onnx_surgeon/replace.h"

namespace onnx_surgeon {

Report replace_pattern(Model& model, std::string_view pattern, const Replacement& replacement,
                       const RewriteOptions& options) {
  const Pattern wanted(pattern);
  const auto apply = [&](const Node& root, Patch& patch) -> Outcome {
    const auto match = wanted.match(root, patch.facts());
    if (!match) return no_match;
    const Value result = replacement(*match, patch);
    if (!result) return decline("the replacement left it alone");
    std::vector<Value> results = root.outputs();
    for (Value& output : results) output = output == match->result() ? result : Value();
    return patch.replace(root, results);
  };
  return rewrite(model,
                 {{.name = printable(pattern),
                   .roots = wanted.roots(),
                   .apply = apply,
                   .depth = wanted.depth()}},
                 options);
}

}  // namespace onnx_surgeon
