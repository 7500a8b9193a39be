#pragma once

// Between the ranks that a model has and Attention's rank 4.

#include "match.h"
#include "shared_nodes.h"

namespace onnx_surgeon::attention {

/// The axes of Attention's operands, and of its mask, where the last two are queries and keys.
enum Axis : std::size_t { batch_axis, head_axis, row_axis, column_axis };

struct Operands {
  Value queries;
  Value keys;
  Value values;
  /// What the queries and keys had been multiplied by.
  double scale = 1;
};

/// Anything here may throw `Declined`.
class Layout {
 public:
  Layout(const Candidate& candidate, SharedNodes& nodes);

  /// Of a value of rank 4.
  Dim dim(Value value, Axis axis) const;

  /// With keys and values as they were before their heads were repeated.
  Operands operands(DataType dtype);
  /// Gives rank 4 to what broadcasts against scores of this shape.
  Value against_scores(Value value, const Shape& scores, Value queries);
  /// Attention's result in the layout of the second product's.
  Value restored(Value result);
  /// What a Shape node gives of the scores, taken from the queries and keys, so that the scores can
  /// go. Call `operands` first.
  Value shape_for(const Node& reader) const;

 private:
  void choose_heads();
  bool is_stacked(const Shape& shape) const;
  View best_of(const std::vector<View>& spellings) const;
  View without_group_axis(SharedHeads shared);
  Value padded(Value value);
  Value with_heads(Value value, std::size_t rank);
  Value written(const View& view);

  const Candidate& found_;
  SharedNodes& nodes_;
  const Sizes& sizes_;
  std::vector<View> queries_;
  std::vector<View> keys_;
  std::vector<View> values_;
  /// Of the first product.
  std::size_t rank_;
  Dim heads_ = 1;
  /// Where the graph had the number of keys.
  Size key_count_;
};

}  // namespace onnx_surgeon::attention
