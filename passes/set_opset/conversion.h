#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::opset {

/// What the conversions of one model's nodes share.
struct Context {
  /// Asked about every value before the first edit, and so still true of them.
  const Inference& facts;
  int target = 0;
  /// The attributes that some call of a function may leave without a value.
  std::set<std::pair<const Function*, std::string>> omitted_attributes{};
  /// Values that may have lost their last reader.
  std::vector<Value> released{};
};

/// One node on its way to the target opset. Adapters edit it in place, a revision at a time; what
/// they build around it is in the target opset already.
class Conversion {
 public:
  Conversion(const Node& converted, int source, Context& context)
      : node(converted), source_(source), context_(context) {}

  int source() const { return source_; }
  int target() const { return context_.target; }
  const Inference& facts() const { return context_.facts; }
  bool is_changed() const { return changed_; }

  [[noreturn]] void refuse(const std::string& reason) const;

  /// These refuse where the answer is not known.
  const Attribute* attribute(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  std::string text(std::string_view name, std::string_view fallback) const;
  std::size_t rank(std::size_t input = 0) const;
  std::size_t axis(std::int64_t axis) const;
  Tensor constant(std::size_t input, std::string_view role) const;

  /// The size of the first input along `axis`, if it is fixed.
  std::optional<std::int64_t> size(std::int64_t axis) const;

  void set(Attribute attribute);
  void drop(std::string_view attribute);
  void set_operator(std::string op_type);
  /// A null value omits the input.
  void set_input(std::size_t index, Value value);
  void set_input(std::size_t index, Tensor tensor);
  void list_to_input(std::string_view name, std::size_t index);
  void list_to_attribute(std::size_t index, const std::string& name);
  /// A float attribute becomes a scalar of the first input's type.
  void number_to_input(std::string_view name, std::size_t index);
  void number_to_attribute(std::size_t index, const std::string& name);

  Value ints(const Ints& values) const { return Builder::before(node).ints(values); }
  /// Adds an operator before the node.
  Value op(std::string op_type, std::vector<Value> inputs, Attributes attributes = {});
  /// Ends the conversion: `result`, made by `op`, takes the node's place, name and metadata.
  void replace(Value result);

  const Node node;

 private:
  /// The attribute as a value; a reference becomes a Constant node with the attribute `holder`.
  Value referenced(const Attribute& attribute, std::string holder);

  int source_;
  Context& context_;
  bool changed_ = false;
};

/// Runs the adapters of every revision between the node's source and target opsets.
void adapt(Conversion& conversion);

/// Drops attributes that the target lacks and that have their defaults, and refuses whatever else
/// the target's schema does not allow.
void conform(Conversion& conversion, const std::string& source_op_type);

/// Operators that ONNX does not define are left as they are.
bool is_defined(const Node& node);

/// Whether the node, or what an adapter turns it into, exists in `target`.
bool exists_in(const Node& node, int target);

}  // namespace onnx_surgeon::opset
