#include "heads.h"

#include <limits>

namespace onnx_surgeon::contrib {

Dim head_size(const Dim& hidden, std::int64_t heads) {
  const auto size = hidden.size();
  return size && heads > 0 && *size % heads == 0 ? Dim(*size / heads) : Dim();
}

Value split_heads(Writer& w, Value hidden, std::int64_t heads) {
  const Dim width = dim_of(w.facts, hidden, -1);
  const auto size = head_size(width, heads).size();
  if (width.size() && !size) {
    refuse("a hidden size of " + to_string(width) + " does not split into " +
           counted(static_cast<std::size_t>(heads), "head"));
  }
  return w.transpose(w.reshape(hidden, {0, 0, heads, size.value_or(-1)}), {0, 2, 1, 3});
}

Value merge_heads(Writer& w, Value heads) {
  const Dim width = w.facts.product({dim_of(w.facts, heads, 1), dim_of(w.facts, heads, 3)});
  return w.reshape(w.transpose(heads, {0, 2, 1, 3}), {0, 0, width.size().value_or(-1)});
}

Value attention_scores(Writer& w, Value query, Value key) {
  const DataType dtype = w.float_type(query, "query");
  const DataType wide = dtype == DataType::float64 ? dtype : DataType::float32;
  const float given = w.node.float_attribute("scale", 0);
  if (given != 1) {
    const Value scale = given != 0
                            ? w.real(given, wide)
                            : w.op("Reciprocal", {w.op("Sqrt", {w.cast(w.size(query, 3), wide)})});
    // Scaling first keeps the product within float16.
    query = w.mul(query, w.converted(scale, dtype));
  }
  return w.converted(w.op("MatMul", {query, w.transpose(key, {0, 1, 3, 2})}), wide);
}

Value weigh_values(Writer& w, Value probabilities, Value value) {
  const Value weights = w.converted(probabilities, w.float_type(value, "value"));
  return merge_heads(w, w.op("MatMul", {weights, value}));
}

Value lowest_score(Writer& w, DataType dtype) {
  return w.real(std::numeric_limits<float>::lowest(), dtype);
}

}  // namespace onnx_surgeon::contrib
