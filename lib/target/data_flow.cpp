#include "target/data_flow.h"

#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::detail {
namespace {

bool counts_what_it_finds(const Node& node) {
  return node.is({"NonZero", "Unique", "Compress", "NonMaxSuppression", "StringSplit"});
}

}  // namespace

std::optional<bool> DataFlow::at_source(Value value) const {
  const auto producer = value.producer();
  const bool is_float = is_floating(facts_.dtype(value));
  if (!producer) {
    // What a Loop or Scan hands to its body may be a counter or a shape, so it does not count.
    return value.is_input() && !value.initializer() && !value.graph().owner() &&
           (kind_ == Kind::any || is_float);
  }
  if (has_trait(*producer, Trait::random) && !producer->is("Dropout")) return true;
  if (kind_ == Kind::any) return std::nullopt;
  if (has_trait(*producer, Trait::convolves | Trait::recurrent | Trait::normalizes)) return true;
  const bool chooses = has_trait(*producer, Trait::chooses) || producer->is("TopK") ||
                       counts_what_it_finds(*producer);
  return chooses && !is_float ? std::optional(false) : std::nullopt;
}

bool DataFlow::reaches(Value value) {
  std::vector<Value> pending{value};
  while (!pending.empty()) {
    const Value next = pending.back();
    if (known_.contains(next)) {
      pending.pop_back();
    } else if (const auto plain = at_source(next)) {
      known_[next] = *plain;
    } else {
      const std::size_t waiting = pending.size();
      bool is_reached = false;
      for (const Value source : elements_read_by(*next.producer())) {
        const auto known = known_.find(source);
        if (known == known_.end()) pending.push_back(source);
        is_reached = is_reached || (known != known_.end() && known->second);
      }
      if (pending.size() == waiting) known_[next] = is_reached;
    }
  }
  return known_.at(value);
}

bool DataFlow::sets_size_of(const Node& node) {
  // A scan output is as long as the Loop runs.
  if (node.is("Loop") && node.output_count() + 2 > node.input_count())
    return node.input(0) && reaches(node.input(0));
  const Type& result = facts_.type(node.output());
  if (!node.output() || result.sizes()) return false;
  if (counts_what_it_finds(node)) return kind_ == Kind::any;
  if (result.shape() && result.shape() == facts_.shape(node.input(0))) return false;
  for (std::size_t index = 0; index < node.input_count(); ++index) {
    const Value input = node.input(index);
    if (input && input_role(node, index) == InputRole::setting && reaches(input)) return true;
  }
  return false;
}

}  // namespace onnx_surgeon::detail
