// Where each opset keeps an operator's lists of integers.

#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/traits.h"

namespace onnx_surgeon {

const std::vector<MovedList>& moved_lists() {
  static const std::vector<MovedList> lists = [] {
    std::vector<MovedList> all{
        {"Expand", "shape", 1, 1},    {"Pad", "pads", 1, 11},     {"Pad", "axes", 3, 18},
        {"Reshape", "shape", 1, 5},   {"Slice", "starts", 1, 10}, {"Slice", "ends", 2, 10},
        {"Slice", "axes", 3, 10},     {"Slice", "steps", 4, 10},  {"Split", "split", 1, 13},
        {"Squeeze", "axes", 1, 13},   {"Tile", "repeats", 1, 6},  {"TopK", "k", 1, 10},
        {"Unsqueeze", "axes", 1, 13},
    };
    for (const std::string_view op_type : operators_with(Trait::reduces)) {
      all.push_back({op_type, "axes", 1, op_type == "ReduceSum" ? 13 : 18});
    }
    return all;
  }();
  return lists;
}

std::optional<std::size_t> input_for_list(std::string_view op_type, std::string_view name,
                                          int opset) {
  for (const MovedList& list : moved_lists()) {
    if (list.op_type == op_type && list.name == name && opset >= list.since) return list.input;
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon
