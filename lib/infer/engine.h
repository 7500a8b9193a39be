#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "infer/symbols.h"
#include "ir/data.h"

namespace onnx_surgeon::detail {

using Elements = std::vector<Dim>;

/// Longer tensors are not followed element by element.
inline constexpr std::size_t most_elements = 64;

/// What is certain about one value.
struct Facts {
  Type type{};
  std::optional<Tensor> constant{};
  /// Only where some element is a symbol; see `elements_of`.
  std::optional<Elements> elements{};
};

/// The elements of a short tensor of whole numbers, constant or symbolic.
std::optional<Elements> elements_of(const Facts& facts);

class InferenceContext;
using ShapeRule = void (*)(InferenceContext&);

/// Works out and remembers the facts of a model's values.
class Engine {
 public:
  Engine(const Model& model, bool trusts_names, Symbols::Equalities known = {});
  /// For a scratch model that holds the body of a function that `call`, a node of `caller`, runs.
  Engine(Engine& caller, const Node& call);

  /// Starts afresh, knowing which axes of one name the main graph needs to be equal. That takes a
  /// walk over all of it, so it is for callers that will ask about every value.
  void unite_namesakes();

  const Facts& facts(const Value& value);
  /// Infers a node again, or for the first time. Returns whether known facts changed.
  bool refresh(const Node& node);
  /// Frees the facts of a value that is gone for good.
  void discard(const ValueData& value);
  std::optional<std::string> fault(const Node& node);
  /// The declared type, with what contradicts the facts put right; with `complete`, also with its
  /// gaps filled.
  Type reconciled_type(const Value& value, bool complete);

  Symbols& symbols() const { return *symbols_; }
  /// The model whose functions calls refer to.
  const Model& library() const { return *library_->owner; }

  /// Sets the facts of a subgraph's or function's inputs, and forgets what followed from the old.
  void bind_inputs(const Graph& graph, std::vector<Facts> inputs);

 private:
  enum class State : std::uint8_t { unknown, waiting, known };
  struct Entry {
    Facts facts;
    bool is_known = false;
  };
  struct NativeRule {
    ShapeRule apply = nullptr;
    const OperatorRow* row = nullptr;
  };
  static constexpr std::size_t block_size = 256;

  Entry& entry(const ValueData& value);
  State& state(const NodeData& node);
  void enter_scope(const GraphData& graph);
  void infer_with_ancestors(NodeData& node);
  void infer(NodeData& node);
  void apply_rule(InferenceContext& context);
  Facts facts_of_source(ValueData& value);
  void store(const ValueData& value, Facts facts);
  void forget(const GraphData& graph);

  const ModelData* library_;
  std::shared_ptr<Symbols> symbols_;
  /// Starts the made-up symbols of this engine.
  std::string prefix_;
  /// By value, in blocks that never move.
  std::vector<std::unique_ptr<std::array<Entry, block_size>>> entries_;
  std::vector<State> states_;
  /// By operator.
  std::vector<std::optional<NativeRule>> rules_;
  std::unordered_set<const GraphData*> bound_;
  std::unordered_map<const NodeData*, std::string> faults_;
};

}  // namespace onnx_surgeon::detail
