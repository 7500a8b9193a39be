// Optionals and Ifs whose choice is made before the model runs.

#include "onnx_surgeon/unwrap.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon {
namespace {

/// What an optional holds: a null value if it is empty, and nullopt if that is not known.
std::optional<Value> content_of_optional(Value optional, const Inference& facts) {
  if (!optional) return Value();
  if (const auto maker = look_through(optional, {"Identity"}).producer_if("Optional"))
    return maker->input(0);
  const Type& type = facts.type(optional);
  if (type.is_known() && type.kind() != Type::Kind::optional) return optional;
  return std::nullopt;
}

Outcome answer_optional_reader(const Node& reader, Patch& patch) {
  if (!reader.is({"OptionalHasElement", "OptionalGetElement"})) return no_match;
  const auto content = content_of_optional(reader.input(0), patch.facts());
  if (!content) return decline("whether it holds anything is known only at run time");
  if (reader.is("OptionalGetElement"))
    return *content ? patch.replace(reader, *content) : decline("it is empty");
  return patch.replace(reader, Builder::before(reader).scalar(*content ? 1 : 0, DataType::boolean));
}

}  // namespace

Outcome unwrap_optional(const Node& node, Patch& patch) {
  if (!node.is("Optional") || !node.output()) return answer_optional_reader(node, patch);
  Outcome outcome = no_match;
  for (const Use& use : node.output().uses()) {
    if (answer_optional_reader(use.node, patch).applied) outcome = edited;
  }
  return outcome;
}

Outcome inline_taken_branch(const Node& node, Patch& patch) {
  const Graph* branch = patch.facts().taken_branch(node);
  if (!branch) return no_match;
  if (!branch->inputs().empty() || branch->outputs().size() != node.output_count()) {
    return decline("its branch does not fit its outputs");
  }
  ValueMap values;
  return patch.replace(node, patch.splice(*branch, values));
}

}  // namespace onnx_surgeon
