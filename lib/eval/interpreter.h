#pragma once

// Runs graphs: the bodies of functions, and of If, Loop and Scan.

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <vector>

#include "eval/call.h"
#include "onnx_surgeon/evaluate.h"

namespace onnx_surgeon::eval {

/// `evaluate` as part of a larger effort. It may also refuse by throwing.
Evaluation evaluate_within(const Node& node, const Operands& inputs, std::size_t max_bytes,
                           Effort& effort);

/// Holds the values of a graph and of the graphs inside it, within one budget.
class Interpreter {
 public:
  /// Inside a graph that is running, it also sees that graph's values, and shares its budget.
  explicit Interpreter(Call& call);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  std::vector<Tensor> run(const Graph& graph, const std::vector<Tensor>& inputs);
  /// A value that has been computed, or a constant.
  Tensor fetch(Value value) const;
  /// Counts against the budget what the caller keeps between runs.
  void retain(std::size_t bytes);
  /// The model that the evaluation began in, which has the functions.
  const Model& origin() const { return origin_; }

 private:
  void assign(Value value, Tensor tensor);
  void run_node(const Node& node);

  Call& call_;
  const Interpreter* outer_;
  const Model& origin_;
  std::size_t bytes_left_;
  std::unordered_map<Value, Tensor> values_;
};

/// Runs the model's function for the call, or ONNX's definition; nullopt if there is neither.
std::optional<Results> fold_through_body(Call& call);

}  // namespace onnx_surgeon::eval
