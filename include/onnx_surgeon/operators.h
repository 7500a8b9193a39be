#pragma once

// The definitions of operators, and what a plugin says of its own.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/descriptions.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/traits.h"

namespace onnx_surgeon {

/// The opset in which the definition that `opset` uses first appeared; nullopt if ONNX has no such
/// operator there.
ONNX_SURGEON_API std::optional<int> operator_revision(std::string_view op_type, int opset,
                                                      std::string_view domain = "");

/// Whether the node is one of ONNX's operators, gives the same results on the same inputs, and
/// holds only such nodes in its subgraphs.
ONNX_SURGEON_API bool is_deterministic(const Node& node);

/// Writes the body of `call` at `build`, reading `inputs`, and returns one value for each output of
/// `call`. The body is that of the model's own function, or else ONNX's definition of a composite
/// operator, which may depend on `input_types`. Returns nullopt, having added nothing, if there is
/// no body, or if it means something else in the opsets at `build`. `call` itself is untouched.
ONNX_SURGEON_API std::optional<std::vector<Value>> expand(const Node& call, Builder& build,
                                                          const std::vector<Value>& inputs,
                                                          const std::vector<Type>& input_types);

/// One more way to write a custom operator in standard ones.
struct Lowering {
  /// What it does, as an imperative phrase that `check --target` can offer.
  std::string summary;
  std::function<std::vector<Value>(const Node&, const Inference&, Builder&)> write{};
  /// Where its results are not the operator's own, if they ever differ. The user is warned.
  std::string caveat{};
};

/// Where a node has the batch: an axis for each input and output. An input that all samples share
/// has none, nor has one past the end of the list.
struct BatchAxes {
  std::vector<std::optional<std::size_t>> inputs{};
  std::vector<std::size_t> outputs{};
};

/// What a plugin teaches the library about an operator that ONNX lacks. It does not apply to a
/// node for which the model defines a function.
struct CustomOperator {
  std::string op_type;
  /// One type for each output. Throws if the node is malformed.
  std::function<std::vector<Type>(const Node&, const Inference&)> infer{};
  /// The oldest standard opset in which `lower` can write this node.
  std::function<int(const Node&, const Inference&)> minimum_opset{};
  /// Writes the node's meaning in standard operators, and returns one value for each output.
  std::function<std::vector<Value>(const Node&, const Inference&, Builder&)> lower{};
  /// The batch rule: this many inputs, from the first, and all outputs have the batch as their
  /// first axis, and each sample is computed by itself. With 0, `set-shapes` cannot change the
  /// batch.
  std::size_t batched_inputs = 0;
  /// Passes then treat it like the standard operators that have these.
  OperatorTraits traits{};
  /// For models without a record: what the node does to the image that is its first input.
  std::function<InputDescription(const Node&, const Inference&)> describe_input{};
  /// Likewise, what the numbers mean in the boxes that it gives, if it can tell.
  std::function<std::optional<BoxDescription>(const Node&)> describe_boxes{};
  /// Without one it applies in any domain, as some runtimes dispatch by type alone. In ONNX's own,
  /// "", it applies in the opsets that lack an operator of this name.
  std::optional<std::string> domain{};
  /// A batch rule that `batched_inputs` cannot express. It is told the batch's axis in the first
  /// input that has it, and returns nullopt unless each sample is then computed by itself.
  std::function<std::optional<BatchAxes>(const Node&, const Inference&, std::size_t)> batch_axes{};
  /// Whether all the node's float32 inputs and outputs may become float16 together.
  std::function<bool(const Node&)> takes_float16{};
  /// How the results of `lower` differ from this node's, for a warning; empty if they do not.
  std::function<std::string(const Node&)> lowering_caveat{};
  /// ONNX Runtime has the operator, so a session does not lower it.
  bool in_onnx_runtime = false;
  /// The pass `target` tries these in order, where its target refuses what `lower` writes. They
  /// need no newer opset than `lower` does.
  std::vector<Lowering> other_lowerings{};
};

/// What the plugins in `registry()` know of this node, or null.
ONNX_SURGEON_API const CustomOperator* find_custom_operator(const Node& node);

}  // namespace onnx_surgeon
