#pragma once

// The rules of fold-constants, which simplify runs too.

#include <unordered_map>

#include "budget.h"
#include "onnx_surgeon/passes/fold_constants.h"
#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon::folding {

/// A constant up to this size is not worth calling a weight: copying it is no duplication.
inline constexpr std::size_t trivial_bytes = 1024;

/// The weights seen so far, so that equal ones can be one.
class WeightPool {
 public:
  /// An equal weight that the builder's nodes can read, or else a new one.
  Value constant(const Tensor& tensor, Builder& builder);
  /// The first of the weights that equal this one.
  Value representative(Value weight);

 private:
  Value find(const Tensor& tensor, std::size_t hash, const Graph& graph);
  void add(Value weight, std::size_t hash);

  std::unordered_multimap<std::size_t, Value> by_hash_;
  /// By value: whether it is in the pool.
  std::vector<bool> pooled_;
};

/// Takes the inputs that have defaults off the interface if asked to, or says that they stay.
void handle_defaults(Model& model, bool freeze, Report& report);

class Folder {
 public:
  /// With a pool, results that equal a weight in it reuse that weight.
  Folder(Budget& budget, bool use_runtime, WeightPool* pool)
      : budget_(budget), use_runtime_(use_runtime), pool_(pool) {}

  /// The rules refer to this folder, which must outlive them.
  std::vector<Rule> rules();
  void summarise(Report& report) const;

 private:
  Outcome store_constant(const Node& node, Patch& patch);
  Outcome fold(const Node& node, Patch& patch);
  Outcome compute(const Node& node, Patch& patch);
  Outcome over_budget(const Node& node);
  Value place(const Tensor& tensor, const Value& old, Patch& patch);

  Budget& budget_;
  bool use_runtime_;
  WeightPool* pool_;
  std::vector<Node> too_large_;
};

/// Gives a pass's rules, which start with the folder's. It is called again if the pass restarts.
using RuleMaker = std::function<std::vector<Rule>(Folder&, WeightPool&)>;

/// One whole pass: handles the inputs' defaults, applies the rules, and reports.
Report run_rules(Model& model, const FoldConstantsOptions& options, bool merges_weights,
                 const RuleMaker& make_rules);

/// Computes a node in ONNX Runtime. The results are missing if it cannot.
std::vector<std::optional<Tensor>> evaluate_in_runtime(const Node& node, const Inference& facts);

}  // namespace onnx_surgeon::folding
