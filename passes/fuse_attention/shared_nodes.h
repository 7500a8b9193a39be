#pragma once

// Adding nodes, each once for all the layers of a model.

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/rewrite.h"
#include "sizes.h"

namespace onnx_surgeon::attention {

/// Ends the writing of a candidate, which the driver then undoes.
struct Declined {
  std::string reason;
};

inline void need(bool holds, const char* reason) {
  if (!holds) throw Declined{reason};
}

/// Values by how they were made.
using MadeValues = std::unordered_map<std::string, Value>;

/// A size that is a number, or else that of `axis` of `value`.
struct Size {
  Dim dim{};
  Value value{};
  std::int64_t axis = 0;
};

class SharedNodes {
 public:
  /// `patch` builds just before `place`.
  SharedNodes(Patch& patch, const Node& place, Sizes& sizes, MadeValues& made)
      : patch_(&patch), place_(place), sizes_(&sizes), made_(&made) {}

  const Sizes& sizes() const { return *sizes_; }

  Value op(const std::string& op_type, const std::vector<Value>& inputs,
           const Attributes& attributes = {});
  Value scalar(double number, DataType dtype);
  /// Casts, if need be.
  Value typed(Value value, DataType dtype);

  Size size_of(Value value, std::size_t axis) const;
  /// An int64 list.
  Value list(const std::vector<Size>& entries);
  /// The matrices of `value`, stacked along axes of these sizes.
  Value restacked(Value value, std::vector<Size> stack);

 private:
  Value once(const std::string& key, const std::function<Value()>& make);

  Patch* patch_;
  Node place_;
  Sizes* sizes_;
  MadeValues* made_;
};

}  // namespace onnx_surgeon::attention
