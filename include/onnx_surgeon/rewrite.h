#pragma once

// Rewrite rules. The built-in simplifier is written with this API and nothing else.

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// What a rule says of a node: `no_match`, `decline(why)`, `edited`, or the result of
/// `Patch::replace`.
struct Outcome {
  bool applied = false;
  std::string reason{};
};

/// The node is not what the rule looks for.
inline const Outcome no_match{};

/// The rule edited the graph directly, leaving every remaining value's contents as they were.
inline const Outcome edited{.applied = true};

/// The node is what the rule looks for, but rewriting it is not safe. `--explain` shows why.
inline Outcome decline(std::string reason) { return {.reason = std::move(reason)}; }

/// Where a rule builds its replacement, just before the node that it was given. Unless the rule
/// returns `replace(...)` or `edited`, all that it did is undone.
class ONNX_SURGEON_API Patch : public Builder {
 public:
  /// What is certain about any value, those just built included.
  const Inference& facts() const { return *facts_; }
  /// The nodes that the rule has added so far, in order, with those in new subgraphs.
  std::vector<Node> added() const;

  /// Readers of the node's outputs will read `values` instead, one for each output; an unused
  /// output may have a null. New values take over the old names, and whatever dies is removed.
  Outcome replace(const Node& node, const std::vector<Value>& values);
  Outcome replace(const Node& node, Value value);

 private:
  friend struct detail::Access;
  Patch(const Builder& place, const Inference& facts, std::size_t first_change)
      : Builder(place), facts_(&facts), first_change_(first_change) {}

  const Inference* facts_;
  std::size_t first_change_;
  std::vector<std::pair<Value, Value>> replacements_;
};

struct Rule {
  std::string name;
  /// The operator types to try it on: the last node of its pattern. Write "domain::Op" outside
  /// ONNX's own domain. With none, it is tried on every node.
  std::vector<std::string> roots{};
  std::function<Outcome(const Node&, Patch&)> apply{};
  /// How many nodes back from a root it looks. A root is tried again after a change within that.
  int depth = 8;
};

struct RewriteOptions {
  /// Also enter the bodies of If, Loop, Scan and functions.
  bool subgraphs = true;
  /// Note why each remaining node was declined.
  bool explain = false;
  /// As in `InferenceOptions`.
  bool trust_dim_names = false;
  /// Whether patches refuse operators and attributes that the opset lacks. Rules that copy those of
  /// a flawed model do without, which also spares the start-up of ONNX's definitions.
  bool check_nodes = true;
};

/// Applies rules, the first that fits, until none does, and removes what is dead. Only the
/// neighbours of a change are looked at again. Throws, naming them, if rules undo each other.
ONNX_SURGEON_API Report rewrite(Model& model, const std::vector<Rule>& rules,
                                const RewriteOptions& options = {});

}  // namespace onnx_surgeon
