#include "shared_nodes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace onnx_surgeon::attention {

Value SharedNodes::once(const std::string& key, const std::function<Value()>& make) {
  if (const auto found = made_->find(key); found != made_->end()) {
    const Value value = found->second;
    if (!value.is_erased() && &value.graph() == &place_.graph() &&
        (!value.producer() || value.producer()->precedes(place_))) {
      return value;
    }
  }
  const Value value = make();
  return (*made_)[key] = value;
}

Value SharedNodes::op(const std::string& op_type, const std::vector<Value>& inputs,
                      const Attributes& attributes) {
  std::string key = op_type;
  for (const Value input : inputs) key += fmt::format(" {}", input.id());
  for (const Attribute& attribute : attributes) {
    const auto* ints = attribute.get_if<Ints>();
    key += " =" + (ints ? fmt::to_string(fmt::join(*ints, ",")) : to_string(attribute));
  }
  return once(key, [&] { return patch_->op(op_type, inputs, attributes); });
}

Value SharedNodes::scalar(double number, DataType dtype) {
  return once(fmt::format("{} {}", to_string(dtype), number),
              [&] { return patch_->scalar(number, dtype); });
}

Value SharedNodes::typed(Value value, DataType dtype) {
  return patch_->facts().dtype(value) == dtype ? value : op("Cast", {value}, {{"to", dtype}});
}

Size SharedNodes::size_of(Value value, std::size_t axis) const {
  return {sizes_->of(value).at(axis), value, static_cast<std::int64_t>(axis)};
}

Value SharedNodes::list(const std::vector<Size>& entries) {
  const auto numbers = [&](const Ints& ints) {
    return once(fmt::format("[{}]", fmt::join(ints, ",")), [&] { return patch_->ints(ints); });
  };
  std::vector<Value> parts;
  Ints run;
  for (const Size& entry : entries) {
    if (entry.dim.number()) {
      run.push_back(*entry.dim.number());
      continue;
    }
    if (!run.empty()) parts.push_back(numbers(std::exchange(run, {})));
    parts.push_back(once("size " + entry.dim.symbol(), [&] {
      return patch_->op("Shape", {entry.value}, {{"start", entry.axis}, {"end", entry.axis + 1}});
    }));
  }
  if (!run.empty()) parts.push_back(numbers(run));
  return parts.size() == 1 ? parts.front() : op("Concat", parts, {{"axis", 0}});
}

Value SharedNodes::restacked(Value value, std::vector<Size> stack) {
  const std::size_t rank = sizes_->of(value).size();
  stack.push_back(size_of(value, rank - 2));
  stack.push_back(size_of(value, rank - 1));
  const Value result = op("Reshape", {value, list(stack)});
  sizes_->learn(*result.producer());
  return result;
}

}  // namespace onnx_surgeon::attention
