#pragma once

// What a kernel sees of a node, and how it declines.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon {
class Attribute;
class Node;
}  // namespace onnx_surgeon

namespace onnx_surgeon::eval {

class Interpreter;

/// Thrown inside this component alone: `evaluate` turns it into `Evaluation::refusal`.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse(std::string_view reason);

inline void require(bool condition, const char* reason) {
  if (!condition) refuse(reason);
}

using Operands = std::vector<std::optional<Tensor>>;

/// A kernel's outputs, in order. It may hold more than the node has.
struct Results {
  Results() = default;
  Results(Tensor only) { add(std::move(only)); }
  Results(Tensor first, Tensor second) : Results(std::move(first)) { add(std::move(second)); }
  void add(Tensor tensor) { tensors.emplace_back(std::move(tensor)); }

  Operands tensors;
};

/// What one evaluation may still do, shared by every node in the bodies that it enters.
struct Effort {
  /// In units of about one multiply-add.
  double work_left = 4e9;
  int depth = 0;
  /// Set while a function body or subgraph runs.
  const Interpreter* interpreter = nullptr;
};

/// One node with its inputs. It notes what the kernel reads, so that an attribute or input which
/// the kernel does not know of (a legacy `broadcast`, say) stops the fold instead of being ignored.
class Call {
 public:
  Call(const Node& node, int opset, const Operands& inputs, std::size_t max_bytes, Effort& effort);

  const Node& node() const { return node_; }
  int opset() const { return opset_; }
  std::size_t max_bytes() const { return max_bytes_; }
  Effort& effort() const { return effort_; }

  std::size_t input_count() const { return inputs_.size(); }
  bool has(std::size_t index) const { return index < inputs_.size() && inputs_[index]; }
  const Tensor& input(std::size_t index);
  /// An input that must have the first one's element type.
  const Tensor& input_like_first(std::size_t index);
  const Operands& all_inputs();
  /// An integer input of rank 0 or 1.
  Ints list(std::size_t index);
  /// A list that is an attribute or an input, depending on the opset.
  std::optional<Ints> moved_list(std::string_view name);
  /// An integer or boolean input of one element.
  std::int64_t single_int(std::size_t index);
  /// A numeric input of one element.
  double single_real(std::size_t index);

  std::size_t output_count() const;
  bool wants(std::size_t output) const;

  const Attribute* attribute(std::string_view name);
  std::int64_t integer(std::string_view name);
  std::int64_t integer(std::string_view name, std::int64_t fallback);
  /// An attribute that must be 0 or 1.
  bool flag(std::string_view name, bool fallback = false);
  double real(std::string_view name, float fallback);
  std::string_view text(std::string_view name, std::string_view fallback);
  std::optional<Ints> ints(std::string_view name);
  std::optional<std::vector<float>> floats(std::string_view name);
  std::optional<Tensor> tensor(std::string_view name);
  DataType dtype(std::string_view name, DataType fallback);
  /// Accepts an attribute that does not change the result.
  void ignore(std::string_view name) { attribute(name); }

  /// Refuses unless such a result fits the budget, and returns its number of elements.
  std::size_t reserve(DataType dtype, const Ints& dims);
  /// A copy under another budget, for making a tensor that is not a result.
  Call with_budget(std::size_t max_bytes) const {
    return {node_, opset_, inputs_, max_bytes, effort_};
  }
  /// Refuses once the evaluation has cost too much.
  void spend(double work);

  /// Refuses if the kernel left an attribute or input unread.
  void require_all_read() const;
  /// For a body that takes the node's attributes as a whole.
  void accept_attributes() { attributes_read_ = ~std::uint64_t{0}; }

 private:
  const Node& node_;
  int opset_;
  const Operands& inputs_;
  std::size_t max_bytes_;
  Effort& effort_;
  std::size_t inputs_read_ = 0;
  std::uint64_t attributes_read_ = 0;
};

/// What a tensor counts for in a budget: its bytes, or its characters and one byte a string.
std::size_t footprint(const Tensor& tensor);

}  // namespace onnx_surgeon::eval
