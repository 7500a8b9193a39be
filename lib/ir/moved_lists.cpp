#include "ir/moved_lists.h"

#include <array>

namespace onnx_surgeon::detail {

std::optional<std::size_t> input_for_list(std::string_view op_type, std::string_view name,
                                          int opset) {
  struct Move {
    std::string_view op_type;
    std::string_view name;
    std::size_t input;
    int since;
  };
  static constexpr auto moves = std::to_array<Move>({
      {"Expand", "shape", 1, 1},
      {"Pad", "pads", 1, 11},
      {"Pad", "axes", 3, 18},
      {"ReduceSum", "axes", 1, 13},
      {"Reshape", "shape", 1, 5},
      {"Slice", "starts", 1, 10},
      {"Slice", "ends", 2, 10},
      {"Slice", "axes", 3, 10},
      {"Slice", "steps", 4, 10},
      {"Split", "split", 1, 13},
      {"Squeeze", "axes", 1, 13},
      {"Tile", "repeats", 1, 6},
      {"TopK", "k", 1, 10},
      {"Unsqueeze", "axes", 1, 13},
  });
  for (const Move& move : moves) {
    if (move.op_type == op_type && move.name == name && opset >= move.since) return move.input;
  }
  if (op_type.starts_with("Reduce") && name == "axes" && opset >= 18) return 1;
  return std::nullopt;
}

}  // namespace onnx_surgeon::detail
