#include "ir/name_index.h"

#include <algorithm>

#include "ir/data.h"

namespace onnx_surgeon::detail {
namespace {

std::size_t hash_name(std::string_view name) { return std::hash<std::string_view>()(name); }

}  // namespace

std::size_t NameIndex::position(std::string_view name, std::size_t hash) const {
  const std::size_t mask = entries_.size() - 1;
  std::size_t at = hash & mask;
  while (entries_[at].value && (entries_[at].hash != hash || entries_[at].value->name != name)) {
    at = (at + 1) & mask;
  }
  return at;
}

ValueData* NameIndex::find(std::string_view name) const {
  ValueData* value = size_ == 0 ? nullptr : entries_[position(name, hash_name(name))].value;
  return value && !value->erased ? value : nullptr;
}

bool NameIndex::insert(ValueData& value) {
  if (2 * (size_ + 1) > entries_.size()) grow();
  const std::size_t hash = hash_name(value.name);
  Entry& entry = entries_[position(value.name, hash)];
  if (entry.value && entry.value != &value && !entry.value->erased) return false;
  if (!entry.value) ++size_;
  entry = {hash, &value};
  return true;
}

void NameIndex::erase(const ValueData& value) {
  const std::size_t mask = entries_.size() - 1;
  std::size_t gap = position(value.name, hash_name(value.name));
  // Later entries that probed past the gap move back into it, so no tombstone is needed.
  for (std::size_t at = (gap + 1) & mask; entries_[at].value; at = (at + 1) & mask) {
    if (((at - entries_[at].hash) & mask) >= ((at - gap) & mask)) {
      entries_[gap] = entries_[at];
      gap = at;
    }
  }
  entries_[gap] = {};
  --size_;
}

std::vector<ValueData*> NameIndex::values() const {
  std::vector<ValueData*> found;
  found.reserve(size_);
  for (const Entry& entry : entries_) {
    if (entry.value && !entry.value->erased) found.push_back(entry.value);
  }
  return found;
}

void NameIndex::grow() {
  const auto old =
      std::exchange(entries_, std::vector<Entry>(std::max<std::size_t>(8, 2 * entries_.size())));
  const std::size_t mask = entries_.size() - 1;
  for (const Entry& entry : old) {
    if (!entry.value) continue;
    std::size_t at = entry.hash & mask;
    while (entries_[at].value) at = (at + 1) & mask;
    entries_[at] = entry;
  }
}

}  // namespace onnx_surgeon::detail
