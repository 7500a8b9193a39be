#include "rewrite/commit.h"

#include <algorithm>
#include <charconv>

#include "files/mapped_file.h"
#include "ir/edit.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

/// Calls `visit` with each change of one kind since `before`, but not with those that it causes.
template <class Visit>
void for_each_change(const ModelData& model, const Checkpoint& before, Change::Kind kind,
                     const Visit& visit) {
  for (std::size_t at = before.journal, end = model.journal.size(); at < end; ++at) {
    if (const Change change = model.journal[at]; change.kind == kind) visit(change);
  }
}

/// What a dying node passes on. The outermost transaction frees it, so it can still be read.
void inherit_name(NodeData& heir, const NodeData& old) {
  heir.name = old.name;
  if (!heir.notes) heir.notes = old.notes;
}

/// An unnamed new node takes the name of a removed node of its type, or else that of the root.
void hand_on_node_names(const ModelData& model, const Checkpoint& before, const NodeData* root,
                        NodeData* last) {
  std::vector<const NodeData*> unclaimed;
  const auto claim = [&](NodeData& heir, const auto& fits) {
    const auto old = std::ranges::find_if(unclaimed, fits);
    if (old == unclaimed.end()) return;
    inherit_name(heir, **old);
    unclaimed.erase(old);
  };
  constexpr std::size_t most_candidates = 32;
  for_each_change(model, before, Change::Kind::node_erased, [&](const Change& change) {
    if (unclaimed.size() < most_candidates) unclaimed.push_back(change.node);
  });
  for_each_change(model, before, Change::Kind::node_added, [&](const Change& change) {
    if (change.node->erased || !change.node->name.empty()) return;
    claim(*change.node, [&](const NodeData* old) { return old->op == change.node->op; });
  });
  if (last && !last->erased && last->name.empty()) {
    claim(*last, [&](const NodeData* old) { return old == root; });
  }
}

/// A copy or a rewritten weight got a suffix because its original was still there.
void drop_needless_suffix(ValueData& value, const Checkpoint& before) {
  const std::size_t mark = value.name.rfind('_');
  if (value.erased || value.output_uses > 0 || mark == 0 || mark == std::string::npos) return;
  std::uint64_t number = 0;
  const char* end = value.name.data() + value.name.size();
  if (std::from_chars(&value.name[mark + 1], end, number).ptr != end || number <= before.names ||
      number > value.graph->model_data->name_counter) {
    return;
  }
  std::string stem = value.name.substr(0, mark);
  const GraphData& root = *value.graph->root;
  if (!root.names.find(stem) && !root.inner_names.contains(stem)) set_name(value, std::move(stem));
}

}  // namespace

std::vector<Node> Patch::added() const {
  const ModelData& model = data_of(graph().model());
  std::vector<Node> nodes;
  for (std::size_t at = first_change_; at < model.journal.size(); ++at) {
    const Change& change = model.journal[at];
    if (change.kind == Change::Kind::node_added && !change.node->erased)
      nodes.push_back(handle(change.node));
  }
  return nodes;
}

Outcome Patch::replace(const Node& node, const std::vector<Value>& values) {
  if (values.size() != node.output_count()) {
    throw Error(ErrorCode::invalid_edit, "a replacement needs one value for each output").at(node);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Value old = node.output(i);
    if (!old || old.use_count() == 0) continue;
    if (!values[i] || values[i].producer() == node) {
      throw Error(ErrorCode::invalid_edit, "an output that is in use has no replacement").at(node);
    }
    require_visible(*data_of(old).graph, values[i]);
    if (old.is_output() && node.is("Identity") && values[i] == node.input(0) &&
        !can_take_output(data_of(old), data_of(values[i]))) {
      return decline("a graph output needs a value of its own");
    }
    replacements_.emplace_back(old, values[i]);
  }
  return replacements_.empty() ? no_match : edited;
}

Outcome Patch::replace(const Node& node, Value value) {
  std::vector<Value> values(std::max<std::size_t>(node.output_count(), 1));
  values.front() = value;
  return replace(node, values);
}

void detail::inherit(ValueData& heir, const ValueData& old) {
  if (heir.erased || heir.output_uses > 0 || !old.erased || !is_name_free(*heir.graph, old.name))
    return;
  set_name(heir, old.name);
  if (heir.producer && heir.type != old.type) handle(&heir).set_type(old.type);
  if (old.extras && !heir.extras) assign(*heir.graph->model_data, heir.extras, old.extras);
}

void detail::commit(Patch& patch, const Checkpoint& before, ModelData& model, Sweeper& sweeper) {
  auto& replacements = Access::replacements(patch);
  std::vector<std::pair<ValueData*, ValueData*>> heirs;
  const NodeData* root =
      replacements.empty() ? nullptr : data_of(replacements.front().first).producer;
  NodeData* last = nullptr;
  for (const auto& [old_value, new_value] : replacements) {
    ValueData& from = data_of(old_value);
    ValueData& to = data_of(new_value);
    const bool is_new = to.id >= before.values;
    if (is_new && !last) last = to.producer;
    if (from.output_uses > 0 && can_take_output(from, to) && from.type.is_known()) {
      new_value.set_type(from.type);
    } else if (from.output_uses == 0 && is_new) {
      heirs.emplace_back(&to, &from);
    }
    move_uses(from, to);
  }
  for_each_change(model, before, Change::Kind::input, [&](const Change& change) {
    if (change.value) sweeper.collect(*change.value);
  });
  for_each_change(model, before, Change::Kind::value_added,
                  [&](const Change& change) { sweeper.collect(*change.value); });

  for (const auto& [heir, old] : heirs) inherit(*heir, *old);
  for_each_change(model, before, Change::Kind::value_added,
                  [&](const Change& change) { drop_needless_suffix(*change.value, before); });
  hand_on_node_names(model, before, root, last);
}

void WeightKeeper::tidy(ModelData& model, const Checkpoint& before) {
  constexpr std::size_t smallest_spilled = std::size_t{1} << 19U;
  constexpr std::size_t most_resident = std::size_t{32} << 20U;
  const auto evict = [](const ValueData* value) {
    if (!value || !value->tensor || value->tensor->byte_size() < smallest_spilled) return;
    const TensorData& tensor = data_of(*value->tensor);
    if (tensor.storage) tensor.storage->evict(tensor.offset, tensor.byte_size);
  };
  for_each_change(model, before, Change::Kind::input,
                  [&](const Change& change) { evict(change.value); });
  // An undo would remove a value that this run made, so its weight need not wait for that.
  for_each_change(model, before, Change::Kind::value_erased, [&](const Change& change) {
    if (change.value->id >= first_new_value_) change.value->tensor.reset();
  });
  for_each_change(model, before, Change::Kind::value_added, [&](const Change& change) {
    auto& tensor = change.value->tensor;
    if (!tensor || tensor->byte_size() < smallest_spilled) return;
    const auto& storage = data_of(*tensor).storage;
    if (!storage || !storage->is_resident()) return;
    if (resident_bytes_ + tensor->byte_size() > most_resident) {
      tensor = spilled(*tensor);
    } else {
      resident_bytes_ += tensor->byte_size();
    }
  });
}

}  // namespace onnx_surgeon
