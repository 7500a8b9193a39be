#include "onnx_surgeon/replace.h"

namespace onnx_surgeon {

Report replace_pattern(Model& model, std::string_view pattern, const Replacement& replacement,
                       const RewriteOptions& options) {
  const Pattern wanted(pattern);
  const auto apply = [&](const Node& root, Patch& patch) -> Outcome {
    const auto match = wanted.match(root, patch.facts());
    if (!match) return no_match;
    const Value result = replacement(*match, patch);
    return result ? patch.replace(root, result) : decline("the replacement left it alone");
  };
  return rewrite(model, {{.name = printable(pattern), .apply = apply}}, options);
}

}  // namespace onnx_surgeon
