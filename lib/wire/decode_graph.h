#pragma once

#include "wire/decode.h"

namespace onnx_surgeon::detail {

/// Takes a doc string or a property, or else keeps the field as it is.
void read_note(const Field& f, std::uint64_t doc_field, std::uint64_t metadata_field, Notes& notes);

/// Fills one graph. Nodes may come in any order, so names are resolved once all are defined, and
/// subgraphs are read after that.
class GraphDecoder {
 public:
  GraphDecoder(Source& source, GraphData& graph) : source_(source), graph_(graph) {}

  /// Reads a whole GraphProto.
  void read_graph(std::string_view message);

  // The pieces, which function bodies have too.
  void read_node(std::string_view message);
  void add_input(std::string_view name);
  void add_output(std::string_view name);
  void add_value_info(const Field& f) { value_infos_.push_back(f); }
  void finish();

 private:
  struct Reference {
    NodeData* node;
    std::size_t slot;
    std::string_view name;
  };

  ValueData& define(std::string_view name);
  ValueData& define_weight(std::string_view name);
  void read_input(std::string_view message);
  void read_output(std::string_view message);
  void read_value_info(const Field& f);
  void read_quantization(const Field& f);
  void resolve(const Reference& reference);
  Graph* defer_subgraph(NodeData& node, std::string_view message);
  void evict_up_to(const char* position);

  Source& source_;
  GraphData& graph_;
  std::vector<Reference> unresolved_;
  std::vector<Field> value_infos_;
  std::vector<std::pair<GraphData*, std::string_view>> subgraphs_;
  std::vector<std::string_view> input_names_;
  std::vector<std::string_view> attribute_messages_;
  const char* evicted_ = nullptr;
  /// Whether some node reads what comes after it, which is how any cycle shows.
  bool reads_ahead_ = false;
};

}  // namespace onnx_surgeon::detail
