#pragma once

// What the public handles point to. Only the functions of edit.h change it, once a model is loaded.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "ir/access.h"
#include "ir/arena.h"
#include "ir/name_index.h"

namespace onnx_surgeon {
struct OperatorRow;
}

namespace onnx_surgeon::detail {

struct FunctionData;
struct GraphData;
class Storage;

struct Notes {
  Metadata metadata{};
  std::string extra{};
  bool operator==(const Notes&) const = default;
};

/// One ValueInfoProto, less its name.
struct Declaration {
  Type type{};
  Notes notes{};
};

/// What few values have.
struct ValueExtras {
  Notes notes{};
  std::optional<SparseTensor> sparse{};
  /// A file may declare a value as an input, as an output and in value_info, each differently.
  std::optional<Declaration> as_output{};
  std::optional<Declaration> as_value_info{};
};

/// Input number `slot` of `node`.
struct UseData {
  NodeData* node;
  std::uint32_t slot;
};

/// A node's input. It is entry number `use` of the value's uses, so removing it is O(1).
struct Slot {
  ValueData* value = nullptr;
  std::uint32_t use = 0;
};

struct ValueData {
  std::string name;
  GraphData* graph = nullptr;
  NodeData* producer = nullptr;
  std::vector<UseData> uses;
  std::uint32_t id = 0;
  /// How many of the uses are graph outputs.
  std::uint32_t output_uses = 0;
  bool erased = false;
  bool is_input = false;
  /// An IR version 3 weight that the file listed among the inputs.
  bool listed = false;
  bool has_value_info = false;
  /// A quantization annotation names it as a scale or zero point, so it is never dead.
  bool pinned = false;
  Type type;
  std::optional<Tensor> tensor;
  std::shared_ptr<const ValueExtras> extras;

  bool is_sparse() const { return extras && extras->sparse; }
  bool is_weight() const { return tensor || is_sparse(); }
};

/// Shared by all of a model's nodes of one kind.
struct Operator {
  std::string op_type;
  std::string domain;
  std::string overload;
  bool standard = false;
  /// Dense, for tables that are keyed by operator.
  std::size_t index = 0;
  /// A standard operator's, once it has been looked up.
  mutable const OperatorRow* row = nullptr;

  /// Most questions are answered by the length or the first letter, without a call to memcmp.
  bool is(std::string_view type) const {
    return standard && type.size() == op_type.size() && type.starts_with(op_type[0]) &&
           type == op_type;
  }
};

struct NodeData {
  const Operator* op = nullptr;
  GraphData* graph = nullptr;
  /// An erased node keeps these, so that a place in the list can still be found from it.
  NodeData* previous = nullptr;
  NodeData* next = nullptr;
  /// Grows along the list.
  std::uint64_t order = 0;
  std::uint32_t id = 0;
  bool erased = false;
  /// Made by an edit, not read from the file.
  bool is_new = false;
  std::vector<Slot> inputs;
  std::vector<ValueData*> outputs;
  Attributes attributes;
  std::string name;
  std::shared_ptr<const Notes> notes;

  bool is_graph_results() const { return op == nullptr; }
};

struct QuantizationNote {
  ValueData* value = nullptr;
  std::vector<std::pair<std::string, ValueData*>> parameters{};
};

struct GraphData final : Graph {
  ModelData* model_data = nullptr;
  NodeData* holder = nullptr;
  /// The main graph or function body that this graph is, or is in.
  GraphData* root = this;
  FunctionData* function_data = nullptr;
  int depth = 0;
  bool erased = false;

  std::string label;
  Notes notes;
  NodeData* first = nullptr;
  NodeData* last = nullptr;
  std::size_t size = 0;
  /// Not in the list. Its inputs are the graph's outputs, which so count as uses.
  NodeData results;
  /// These two keep values that have ceased to belong; readers skip them.
  std::vector<ValueData*> input_list;
  std::vector<ValueData*> weight_list;
  NameIndex names;
  std::vector<QuantizationNote> quantization;
  /// Encoded fields that name values which this graph lacks. An edit may make them wrong.
  std::string stray;

  /// In a root: how many values of the graphs inside it have each name.
  std::unordered_map<std::string, std::size_t> inner_names;
  /// In a root: every node name ever used. Filled on first need.
  std::optional<std::unordered_set<std::string>> node_names;

  GraphData* parent() const { return holder ? holder->graph : nullptr; }
};

struct FunctionData final : Function {
  /// Domain, name and overload.
  using Key = std::tuple<std::string, std::string, std::string>;

  Key key;
  GraphData* graph = nullptr;
  std::vector<Opset> imports;
  std::vector<std::string> names;
  Attributes defaults;
};

/// One step of the undo log, which also tells the rewrite driver what changed.
struct Change {
  enum class Kind : std::uint8_t {
    input,
    node_added,
    node_erased,
    value_added,
    value_erased,
    other
  };

  Kind kind;
  std::uint32_t slot = 0;
  NodeData* node = nullptr;
  /// For `input`, the value that the slot held before.
  ValueData* value = nullptr;
};

struct ModelData {
  Model* owner = nullptr;
  GraphData* main = nullptr;
  int ir_version = 0;
  std::vector<Opset> imports;
  Provenance provenance;
  Notes notes;
  std::vector<std::unique_ptr<FunctionData>> functions;
  std::map<FunctionData::Key, FunctionData*> functions_by_key;

  Arena<NodeData> nodes;
  Arena<ValueData> values;
  std::vector<std::unique_ptr<GraphData>> graphs;
  std::unordered_multimap<std::string_view, std::unique_ptr<Operator>> operators;
  std::uint64_t name_counter = 0;

  int open_transactions = 0;
  std::vector<Change> journal;
  /// One for each change of kind `other`.
  std::vector<std::function<void()>> undo_steps;

  bool edited = false;
  /// Whether a pass has run. Only then, or after an edit, does saving sort.
  bool processed = false;
  bool came_external = false;
  bool has_training_info = false;
  /// Inlining its functions would pass `limits::expanded_nodes`.
  bool expands_too_far = false;
  /// Values of subgraphs that share a name with an outer one. The first edit renames them.
  std::vector<ValueData*> shadowing;
  /// The path that it was loaded by, if any.
  std::filesystem::path origin;
  /// The files that it was read from.
  std::vector<std::shared_ptr<const Storage>> sources;
};

[[noreturn]] void throw_bad_handle(const char* what, bool is_null);

inline ValueData& data_of(const Value& value) {
  ValueData* data = Access::raw(value);
  if (!data || data->erased) throw_bad_handle("value", !data);
  return *data;
}
inline NodeData& data_of(const Node& node) {
  NodeData* data = Access::raw(node);
  if (!data || data->erased) throw_bad_handle("node", !data);
  return *data;
}
inline GraphData& data_of(const Graph& graph) {
  auto& data = static_cast<GraphData&>(const_cast<Graph&>(graph));
  if (data.erased) throw_bad_handle("graph", false);
  return data;
}
inline FunctionData& data_of(const Function& function) {
  auto& data = static_cast<FunctionData&>(const_cast<Function&>(function));
  if (data.graph->erased) throw_bad_handle("function", false);
  return data;
}
inline ModelData& data_of(const Model& model) {
  if (!Access::data(model)) throw_bad_handle("model", true);
  return *Access::data(model);
}

inline Value handle(ValueData* value) { return Access::handle(value); }
inline Node handle(NodeData* node) { return Access::handle(node); }

inline bool is_standard_domain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// The version that `imports` gives `domain`, or 0.
int imported_version(const std::vector<Opset>& imports, std::string_view domain);

/// Calls `visit(GraphData&)` for each graph that `node` holds.
template <class Visit>
void for_each_subgraph(const NodeData& node, const Visit& visit) {
  for (const Attribute& attribute : node.attributes) {
    if (const auto* graph = attribute.get_if<Graph*>()) {
      visit(static_cast<GraphData&>(**graph));
    } else if (const auto* graphs = attribute.get_if<std::vector<Graph*>>()) {
      for (Graph* each : *graphs) visit(static_cast<GraphData&>(*each));
    }
  }
}

/// The node of `graph` that is or holds `node`, or null.
inline NodeData* ancestor_in(const GraphData& graph, NodeData* node) {
  while (node && node->graph != &graph) node = node->graph->holder;
  return node;
}

/// The node order for saving: sorted, or else a thrown Error that names a cycle.
std::vector<NodeData*> sorted_order(const GraphData& graph);
/// Puts the nodes in that order, and returns whether any moved. `order` receives them.
bool sort_nodes(GraphData& graph, std::vector<NodeData*>& order);

/// How many nodes the main graph has once every call is inlined; it saturates. Throws if functions
/// call each other in a circle, or nest too deeply.
std::size_t expanded_size(const Model& model);

}  // namespace onnx_surgeon::detail
