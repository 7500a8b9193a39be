#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace onnx_surgeon::detail {

struct ValueData;

/// A graph's values by name. It is a flat table because loading looks up every name, and a
/// node-based map would double the cost of that. An erased value keeps its entry, unseen, until
/// another takes its name, so erasing does not touch the table.
class NameIndex {
 public:
  ValueData* find(std::string_view name) const;
  /// Returns false, and adds nothing, if the name is taken.
  bool insert(ValueData& value);
  /// For a value that is about to be renamed.
  void erase(const ValueData& value);
  /// In no set order.
  std::vector<ValueData*> values() const;

 private:
  struct Entry {
    std::size_t hash = 0;
    ValueData* value = nullptr;
  };
  std::size_t position(std::string_view name, std::size_t hash) const;
  void grow();

  std::vector<Entry> entries_;
  std::size_t size_ = 0;
};

}  // namespace onnx_surgeon::detail
