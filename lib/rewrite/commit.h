#pragma once

#include "onnx_surgeon/rewrite.h"
#include "rewrite/sweeper.h"

namespace onnx_surgeon::detail {

/// The state of a model just before a rule was tried.
struct Checkpoint {
  explicit Checkpoint(const ModelData& model)
      : journal(model.journal.size()), values(model.values.size()), names(model.name_counter) {}

  std::size_t journal;
  std::size_t values;
  std::uint64_t names;
};

/// Gives a new value the name, type and metadata of the erased one that it replaces. A graph output
/// has taken those over already.
void inherit(ValueData& heir, const ValueData& old);

/// Carries out what a rule asked of its patch: moves the uses, removes what dies, and hands the old
/// names and metadata on to the new nodes and values.
void commit(Patch& patch, const Checkpoint& before, ModelData& model, Sweeper& sweeper);

/// Keeps the weights that rules compute from filling the memory.
class WeightKeeper {
 public:
  explicit WeightKeeper(const ModelData& model) : first_new_value_(model.values.size()) {}

  /// Looks at what has been added and erased since `before`.
  void tidy(ModelData& model, const Checkpoint& before);

 private:
  std::size_t first_new_value_;
  std::size_t resident_bytes_ = 0;
};

}  // namespace onnx_surgeon::detail
