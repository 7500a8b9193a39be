#include "onnx_surgeon/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace onnx_surgeon {
namespace {

// What to call each thing, and the thing. A name that repeats is matched in order.
template <class T>
using Labelled = std::vector<std::pair<std::string, T>>;

std::string name_list(const std::vector<Value>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Value& value : values) names.push_back(value ? printable(value.name()) : "_");
  return fmt::format("({})", fmt::join(names, ", "));
}

Labelled<Value> by_name(const char* kind, const std::vector<Value>& values) {
  Labelled<Value> labelled;
  for (const Value& value : values) {
    labelled.emplace_back(fmt::format("{} {}", kind, quote(value.name())), value);
  }
  return labelled;
}

Labelled<Node> by_output(const Graph& graph) {
  Labelled<Node> labelled;
  for (const Node& node : graph.nodes()) {
    std::vector<Value> outputs = node.outputs();
    std::erase(outputs, Value());
    labelled.emplace_back("node " + quote(outputs.empty() ? node.name() : outputs[0].name()), node);
  }
  return labelled;
}

Labelled<Attribute> by_name(const Attributes& attributes) {
  Labelled<Attribute> labelled;
  for (const Attribute& each : attributes)
    labelled.emplace_back("attribute " + quote(each.name()), each);
  return labelled;
}

Labelled<const Function*> by_name(const std::vector<Function*>& functions) {
  Labelled<const Function*> labelled;
  for (const Function* each : functions) {
    const std::string overload = each->overload().empty() ? "" : ":" + each->overload();
    labelled.emplace_back("function " + quote(each->domain() + "::" + each->name() + overload),
                          each);
  }
  return labelled;
}

Labelled<std::string> facts_of(const Metadata& metadata, const std::vector<Opset>& opsets = {}) {
  Labelled<std::string> facts;
  if (!metadata.doc_string.empty()) facts.emplace_back("doc string", quote(metadata.doc_string));
  for (const auto& [key, value] : metadata.properties) {
    facts.emplace_back("metadata " + quote(key), quote(value));
  }
  for (const auto& [domain, version] : opsets) {
    facts.emplace_back("opset " + quote(domain.empty() ? "ai.onnx" : domain),
                       std::to_string(version));
  }
  return facts;
}

Labelled<std::string> facts_of(const Model& model) {
  Labelled<std::string> facts = facts_of(model.metadata(), model.opsets());
  const Provenance& maker = model.provenance();
  facts.emplace_back("IR version", std::to_string(model.ir_version()));
  facts.emplace_back("producer", quote(maker.producer_name + " " + maker.producer_version));
  facts.emplace_back("domain", quote(maker.domain));
  facts.emplace_back("model version", std::to_string(maker.model_version));
  return facts;
}

std::string outline(const std::string& text) { return text; }
std::string outline(const Attribute& attribute) { return to_string(attribute); }
std::string outline(const Function* function) {
  return counted(function->body().node_count(), "node");
}
std::string outline(const Node& node) {
  return printable(node.qualified_type()) + name_list(node.inputs());
}
std::string outline(const Value& value) {
  const auto weight = value.initializer();
  return to_string(weight ? weight->type() : value.type());
}

// Reads a block at a time, so that weights of any size can be compared.
std::string change_in_elements(const Tensor& a, const Tensor& b) {
  if (!a.is_plain()) return "its elements changed";
  constexpr std::size_t block = 1U << 16U;
  const std::size_t width = bit_width(a.dtype()) / 8;
  std::size_t changed = 0;
  double largest = 0;
  for (std::size_t start = 0; start < a.size(); start += block) {
    const std::size_t count = std::min(block, a.size() - start);
    const auto read = [&](const Tensor& whole) {
      std::vector<std::byte> bytes(count * width);
      whole.read(start * width, bytes);
      return Tensor(whole.dtype(), {static_cast<std::int64_t>(count)}, std::move(bytes));
    };
    const Tensor ours = read(a);
    const Tensor theirs = read(b);
    const std::vector<double> before = ours.to_doubles();
    const std::vector<double> after = theirs.to_doubles();
    const auto old_bytes = ours.bytes();
    const auto new_bytes = theirs.bytes();
    for (std::size_t i = 0; i < count; ++i) {
      if (std::ranges::equal(old_bytes.subspan(i * width, width),
                             new_bytes.subspan(i * width, width)))
        continue;
      ++changed;
      largest = std::fmax(largest, std::abs(after[i] - before[i]));
    }
  }
  return fmt::format("{} of {} changed, by at most {:.3g}", changed, counted(a.size(), "element"),
                     largest);
}

std::vector<Graph*> graphs_in(const Attribute& attribute) {
  if (const auto* one = attribute.get_if<Graph*>()) return {*one};
  const auto* several = attribute.get_if<std::vector<Graph*>>();
  return several ? *several : std::vector<Graph*>{};
}

/// The labels on the way to a thing. Most things are equal, so they are copied out only on need.
struct Place {
  const Place* outer = nullptr;
  std::string_view label{};

  Place operator/(std::string_view inner) const { return {this, inner}; }

  std::vector<std::string> path() const {
    std::vector<std::string> labels;
    for (const Place* at = this; at->outer; at = at->outer) labels.emplace_back(at->label);
    std::ranges::reverse(labels);
    return labels;
  }
};

class Differ {
 public:
  std::vector<Difference> compare(const Model& a, const Model& b) {
    const Place root;
    match(root, facts_of(a), facts_of(b));
    compare(root, a.graph(), b.graph());
    match(root, by_name(a.functions()), by_name(b.functions()));
    return std::move(found_);
  }

 private:
  using Kind = Difference::Kind;

  void remark(const Place& place, std::string summary) {
    found_.push_back({.path = place.path(), .summary = std::move(summary)});
  }

  void change(const Place& place, const std::string& a, const std::string& b) {
    found_.push_back({Kind::changed, place.path(), a, b, a + " -> " + b});
  }

  /// Returns whether what both have is in the same order.
  template <class T>
  bool match(const Place& place, const Labelled<T>& ours, const Labelled<T>& theirs) {
    std::unordered_map<std::string_view, std::vector<std::size_t>> waiting;
    for (std::size_t i = theirs.size(); i-- > 0;) waiting[theirs[i].first].push_back(i);
    std::vector<bool> matched(theirs.size());
    bool in_order = true;
    std::size_t last = 0;
    for (const auto& [label, item] : ours) {
      auto& partners = waiting[label];
      if (partners.empty()) {
        found_.push_back({Kind::removed, (place / label).path(), outline(item), "", outline(item)});
        continue;
      }
      in_order = in_order && partners.back() >= last;
      last = partners.back();
      partners.pop_back();
      matched[last] = true;
      compare(place / label, item, theirs[last].second);
    }
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      if (matched[i]) continue;
      const auto& [label, item] = theirs[i];
      found_.push_back({Kind::added, (place / label).path(), "", outline(item), outline(item)});
    }
    return in_order;
  }

  void compare(const Place& place, const std::string& a, const std::string& b) {
    if (a != b) change(place, a, b);
  }

  void compare(const Place& place, const Tensor& a, const Tensor& b) {
    compare(place, to_string(a.type()), to_string(b.type()));
    if (a.type() == b.type() && a != b) remark(place, change_in_elements(a, b));
  }

  void compare(const Place& place, const Value& a, const Value& b) {
    const auto ours = a.sparse_initializer();
    const auto theirs = b.sparse_initializer();
    if (ours && theirs) {
      compare(place, to_string(ours->dims), to_string(theirs->dims));
      compare(place / "values", ours->values, theirs->values);
      compare(place / "indices", ours->indices, theirs->indices);
    } else if (a.initializer() && b.initializer()) {
      compare(place, *a.initializer(), *b.initializer());
    } else if (ours || theirs) {
      compare(place, ours ? "sparse" : "dense", theirs ? "sparse" : "dense");
    } else {
      compare(place, to_string(a.type()), to_string(b.type()));
    }
    match(place, facts_of(a.metadata()), facts_of(b.metadata()));
  }

  void compare(const Place& place, const Attribute& a, const Attribute& b) {
    const std::vector<Graph*> ours = graphs_in(a);
    const std::vector<Graph*> theirs = graphs_in(b);
    if (!ours.empty() && ours.size() == theirs.size()) {
      for (std::size_t i = 0; i < ours.size(); ++i) compare(place, *ours[i], *theirs[i]);
    } else if (a.get_if<Tensor>() && b.get_if<Tensor>()) {
      compare(place, a.as<Tensor>(), b.as<Tensor>());
    } else if (a != b) {
      change(place, to_string(a), to_string(b));
    }
  }

  void compare(const Place& place, const Node& a, const Node& b) {
    compare(place, outline(a), outline(b));
    compare(place / "outputs", name_list(a.outputs()), name_list(b.outputs()));
    compare(place / "name", quote(a.name()), quote(b.name()));
    compare(place / "overload", quote(a.overload()), quote(b.overload()));
    match(place, by_name(a.attributes()), by_name(b.attributes()));
    match(place, facts_of(a.metadata()), facts_of(b.metadata()));
    for (const Value& ours : a.outputs()) {
      const Value theirs = ours ? b.graph().find_value(ours.name()) : Value();
      if (!theirs || ours.is_output() || theirs.is_output()) continue;
      if (ours.type() != theirs.type() || ours.metadata() != theirs.metadata()) ++annotations_;
    }
  }

  void compare(const Place& place, const Function* a, const Function* b) {
    match(place, facts_of({}, a->opsets()), facts_of({}, b->opsets()));
    match(place, by_name(a->attribute_defaults()), by_name(b->attribute_defaults()));
    const auto names = [](const Function* function) {
      return quote(fmt::format("{}", fmt::join(function->attribute_names(), ", ")));
    };
    compare(place / "attributes", names(a), names(b));
    compare(place, a->body(), b->body());
  }

  void compare(const Place& place, const Graph& a, const Graph& b) {
    const auto note_order = [&](bool same, const std::string& what) {
      if (!same) remark(place, "the " + what + " are in another order");
    };
    compare(place / "graph name", quote(a.name()), quote(b.name()));
    match(place / "graph", facts_of(a.metadata()), facts_of(b.metadata()));
    note_order(
        match(place, by_name("input", a.required_inputs()), by_name("input", b.required_inputs())),
        "inputs");
    note_order(match(place, by_name("output", a.outputs()), by_name("output", b.outputs())),
               "outputs");
    match(place, by_name("weight", a.initializers()), by_name("weight", b.initializers()));
    for (const Value& ours : a.initializers()) {
      const Value theirs = b.find_value(ours.name());
      if (!theirs || !theirs.initializer() || ours.is_input() == theirs.is_input()) continue;
      const std::string label = fmt::format("weight {}", quote(ours.name()));
      remark(place / label, ours.is_input() ? "no longer an input" : "now an input");
    }
    const std::size_t outer = std::exchange(annotations_, 0);
    note_order(match(place, by_output(a), by_output(b)), "nodes");
    if (const std::size_t count = std::exchange(annotations_, outer); count > 0) {
      remark(place, "the annotations of " + counted(count, "inner value") + " changed");
    }
  }

  std::vector<Difference> found_;
  /// Declared types change by the hundred, so they are counted and not listed.
  std::size_t annotations_ = 0;
};

}  // namespace

std::vector<Difference> diff(const Model& first, const Model& second) {
  return Differ().compare(first, second);
}

}  // namespace onnx_surgeon
