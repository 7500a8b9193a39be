// A canonical listing of a model. Nodes come in the order in which the outputs need them, inner
// values are numbered, and a constant is spelt out where it is read.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

// Six digits, so that a folded float equals the one written in the expected model.
std::string spelt_out(const Tensor& tensor) {
  const std::string type = to_string(tensor.type());
  if (!tensor.is_plain()) return fmt::format("{}#{:x}", type, tensor.hash());
  if (!is_floating(tensor.dtype())) return type + to_string(tensor.to_ints());
  return fmt::format("{}[{:.6g}]", type, fmt::join(tensor.to_doubles(), ","));
}

class Listing {
 public:
  std::string of(const Graph& graph, bool keep_names) {
    std::string head;
    for (const Value& input : graph.inputs()) {
      if (input.constant()) continue;
      head += name(input, keep_names) + (keep_names ? ": " + to_string(input.type()) : "");
      if (const auto fallback = input.initializer()) head += " = " + spelt_out(*fallback);
      head += ", ";
    }
    std::string& body = bodies_[&graph];
    std::vector<std::string> results;
    for (const Value& output : graph.outputs()) {
      results.push_back((keep_names ? output.name() + " = " : "") + operand(output));
    }
    add_unused(graph);
    return fmt::format("({}) {{\n{}  return {}\n}}", head, body, fmt::join(results, ", "));
  }

 private:
  std::string name(const Value& value, bool keep = false) {
    return names_.emplace(value, keep ? value.name() : fmt::format("%{}", names_.size()))
        .first->second;
  }

  std::string operand(const Value& value) {
    if (!value) return "_";
    if (const auto constant = value.constant()) return spelt_out(*constant);
    if (!names_.contains(value) && value.producer()) add(*value.producer());
    return name(value);
  }

  std::string attribute_text(const Attribute& attribute) {
    if (const auto* graph = attribute.get_if<Graph*>()) return of(**graph, false);
    if (const auto* tensor = attribute.get_if<Tensor>()) return spelt_out(*tensor);
    if (const auto* ints = attribute.get_if<Ints>()) return to_string(*ints);
    return to_string(attribute);
  }

  void add(const Node& node) {
    std::vector<std::string> words;
    for (const Value& input : node.inputs()) words.push_back(operand(input));
    while (!words.empty() && words.back() == "_") words.pop_back();
    Attributes attributes = node.attributes();
    std::ranges::sort(attributes, {}, &Attribute::name);
    for (const Attribute& attribute : attributes) {
      words.push_back(attribute.name() + "=" + attribute_text(attribute));
    }
    std::vector<std::string> results;
    for (const Value& output : node.outputs()) results.push_back(output ? name(output) : "_");
    while (!results.empty() && results.back() == "_") results.pop_back();
    bodies_[&node.graph()] += fmt::format("  {} = {}{}({})\n", fmt::join(results, ", "),
                                          node.is_standard() ? "" : node.domain() + ".",
                                          node.op_type(), fmt::join(words, ", "));
  }

  void add_unused(const Graph& graph) {
    std::vector<Value> values = graph.initializers();
    for (const Node& node : graph.sorted_nodes()) {
      for (const Value& output : node.outputs()) {
        if (output) values.push_back(output);
      }
    }
    for (const Value& value : values) {
      const std::string text = operand(value);
      if (value.constant() && value.use_count() == 0) bodies_[&graph] += "  unused " + text + "\n";
    }
  }

  std::unordered_map<Value, std::string> names_;
  std::map<const Graph*, std::string> bodies_;
};

}  // namespace

std::string structure_of(const Model& model) {
  std::vector<std::string> functions;
  for (const Function* function : model.functions()) {
    functions.push_back(fmt::format("\n{}.{}{}", function->domain(), function->name(),
                                    Listing().of(function->body(), false)));
  }
  std::ranges::sort(functions);
  return fmt::format("{}{}", Listing().of(model.graph(), true), fmt::join(functions, ""));
}

}  // namespace onnx_surgeon::test
