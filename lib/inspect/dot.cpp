// Nodes in Graphviz's language.

#include <fmt/format.h>

#include <unordered_set>

#include "inspect/selection.h"

namespace onnx_surgeon {
namespace {

// Printable lines as a DOT string. Graphviz reads HTML entities even there.
std::string dot_label(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (!label.empty() && !line.empty()) label += "\\n";
    for (const char letter : line) {
      if (letter == '"' || letter == '\\') label += '\\';
      label += letter;
      if (letter == '&') label += "amp;";
    }
  }
  return '"' + label + '"';
}

class DotWriter {
 public:
  DotWriter(const Model& model, const std::vector<Node>& nodes)
      : facts_(model), chosen_(nodes.begin(), nodes.end()) {}

  void add(const Node& node) {
    std::vector<std::string> lines{printable(node.qualified_type()), printable(node.name()),
                                   graph_place(node.graph())};
    for (const Value& input : node.inputs()) {
      if (!input) continue;
      // Weights are written in their reader's box, which keeps the picture to the flow of data.
      if (const auto weight = input.initializer()) {
        lines.push_back(printable(input.name()) + ": " + to_string(weight->type()) +
                        (is_small(*weight) ? " " + elements_text(*weight) : ""));
      } else {
        add_edge(input, node);
      }
    }
    text_ += fmt::format("  n{} [label={}];\n", node.id(), dot_label(lines));
    for (const Value& output : node.outputs()) {
      if (output && (output.is_output() || !is_read_by_chosen(output))) add_end(node, output);
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string label_of(const Value& value) const {
    const Type type = best_known_type(value, facts_);
    return dot_label({printable(value.name()), type.is_known() ? to_string(type) : ""});
  }

  bool is_read_by_chosen(const Value& value) const {
    for (const Use& use : value.uses()) {
      if (chosen_.contains(use.node)) return true;
    }
    return false;
  }

  // A value at the edge of the selection; dashed unless it is the edge of its graph too.
  void add_value(const Value& value) {
    if (!drawn_.insert(value).second) return;
    text_ +=
        fmt::format("  v{} [shape=ellipse, style={}, label={}];\n", value.id(),
                    value.is_input() || value.is_output() ? "solid" : "dashed", label_of(value));
  }

  void add_edge(const Value& value, const Node& reader) {
    if (const auto producer = value.producer(); producer && chosen_.contains(*producer)) {
      text_ +=
          fmt::format("  n{} -> n{} [label={}];\n", producer->id(), reader.id(), label_of(value));
      return;
    }
    add_value(value);
    text_ += fmt::format("  v{} -> n{};\n", value.id(), reader.id());
  }

  void add_end(const Node& producer, const Value& value) {
    add_value(value);
    text_ += fmt::format("  n{} -> v{};\n", producer.id(), value.id());
  }

  Inference facts_;
  std::unordered_set<Node> chosen_;
  std::unordered_set<Value> drawn_;
  std::string text_;
};

}  // namespace

std::string to_dot(const Model& model, const std::vector<Node>& nodes) {
  require_own(model, nodes);
  DotWriter writer(model, nodes);
  for (const Node& node : nodes) writer.add(node);
  return "digraph model {\n  node [shape=box, style=rounded];\n" + writer.text() + "}";
}

}  // namespace onnx_surgeon
