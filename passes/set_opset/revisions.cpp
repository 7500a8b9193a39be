#include "revisions.h"

#include <algorithm>
#include <map>

#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::opset {
namespace {

using RevisionTable = std::multimap<std::pair<std::string_view, int>, Revision>;

const RevisionTable& revision_table() {
  static const RevisionTable table = [] {
    RevisionTable all;
    for (const auto family :
         {legacy_revisions, indexing_revisions, sampling_revisions, layer_revisions}) {
      for (const Revision& revision : family()) {
        for (const auto op_type : revision.op_types) {
          all.emplace(std::pair(op_type, revision.opset), revision);
        }
      }
    }
    return all;
  }();
  return table;
}

/// Moves the lists that became inputs in opset `revision`. TopK's is one number as an attribute.
void move_lists(Conversion& c, int revision, bool upward) {
  for (const MovedList& list : moved_lists()) {
    if (list.since != revision || !c.node.is(list.op_type)) continue;
    const std::string name(list.name);
    const Signature* before = find_signature(c.node.op_type(), revision - 1);
    if (!before || !before->attributes.contains(name)) continue;
    if (!c.node.is("TopK")) {
      upward ? c.list_to_input(name, list.input) : c.list_to_attribute(list.input, name);
    } else if (upward) {
      c.set_input(list.input, c.ints({c.integer(name, 0)}));
      c.drop(name);
    } else {
      const Ints numbers = c.constant(list.input, name).to_ints();
      if (numbers.size() != 1) c.refuse(quote(name) + " is not one number");
      c.set({name, numbers[0]});
      c.set_input(list.input, Value());
    }
  }
}

}  // namespace

void adapt(Conversion& c) {
  const bool upward = c.source() < c.target();
  if (upward) c.drop("consumed_inputs");
  for (int opset = c.source(); opset != c.target(); opset += upward ? 1 : -1) {
    const int revision = upward ? opset + 1 : opset;
    move_lists(c, revision, upward);
    const auto [first, last] = revision_table().equal_range({c.node.op_type(), revision});
    for (auto entry = first; entry != last; ++entry) {
      if (const auto adapter = upward ? entry->second.up : entry->second.down) adapter(c);
      if (c.node.is_erased()) return;
    }
  }
}

bool is_defined(const Node& node) {
  return node.is_standard() && find_signature(node.op_type(), node.opset()) != nullptr;
}

bool exists_in(const Node& node, int target) {
  const Signature* signature = find_signature(node.op_type(), target);
  return signature && !signature->deprecated;
}

}  // namespace onnx_surgeon::opset
