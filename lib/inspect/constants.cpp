// Showing the values of small constants.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "onnx_surgeon/inspect.h"

namespace onnx_surgeon {

bool is_small(const Tensor& tensor) {
  // Enough for the pads of a picture.
  constexpr std::size_t most_elements = 8;
  return tensor.size() <= most_elements &&
         (tensor.is_plain() || tensor.dtype() == DataType::string);
}

std::optional<Tensor> small_constant(const Value& value, const Inference& facts) {
  if (!value) return std::nullopt;
  std::optional<Tensor> tensor = value.constant();
  try {
    if (!tensor) tensor = facts.constant(value);
  } catch (const Error&) {
    return std::nullopt;  // The graph is too broken to infer.
  }
  return tensor && is_small(*tensor) ? tensor : std::nullopt;
}

std::string elements_text(const Tensor& tensor) {
  const auto listed = [](const auto& list) { return fmt::format("{{{}}}", fmt::join(list, ",")); };
  std::vector<std::string> words;
  switch (tensor.dtype()) {
    case DataType::string:
      for (const std::string& text : tensor.strings())
        words.push_back(to_string(Attribute("", text)));
      return listed(words);
    case DataType::boolean:
      for (const std::int64_t bit : tensor.to_ints())
        words.emplace_back(bit != 0 ? "true" : "false");
      return listed(words);
    case DataType::uint64:
      return listed(tensor.values<std::uint64_t>());
    case DataType::float64:
      return listed(tensor.to_doubles());
    default:
      return is_floating(tensor.dtype()) ? listed(tensor.cast(DataType::float32).values<float>())
                                         : listed(tensor.to_ints());
  }
}

}  // namespace onnx_surgeon
