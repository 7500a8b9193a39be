// A change that keeps a settings file well-formed, while making one of its numbers absurd.

#include <array>
#include <cctype>
#include <random>

#include "fuzz.h"

namespace onnx_surgeon::fuzz {

std::optional<std::string> mutate_number(std::string_view input, unsigned seed) {
  constexpr auto extremes = std::to_array<const char*>(
      {"-1", "0.5", "1000", "65535", "65536", "2147483647", "4294967296", "9223372036854775807",
       "1e-38", "1e-320", "3e38", "1e308", "null", "[]", "[1, 65536]"});
  const auto is_digit = [&](std::size_t at) {
    return std::isdigit(static_cast<unsigned char>(input[at])) != 0;
  };
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < input.size(); ++at) {
    if (is_digit(at) && (at == 0 || (!is_digit(at - 1) && input[at - 1] != '.')))
      starts.push_back(at);
  }
  if (starts.empty()) return std::nullopt;
  std::mt19937 random(seed);
  const std::size_t start = starts[random() % starts.size()];
  const std::size_t end = input.find_first_not_of("0123456789.e-", start);
  const std::string number =
      random() % 2 == 0 ? extremes.at(random() % extremes.size()) : std::to_string(random() % 12);
  return std::string(input).replace(start, end - start, number);
}

}  // namespace onnx_surgeon::fuzz
