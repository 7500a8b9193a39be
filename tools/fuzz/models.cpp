// The targets that take a model.

#include <algorithm>

#include "fuzz.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"

namespace onnx_surgeon::fuzz {
namespace {

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 128; number >>= 7U) bytes += static_cast<char>(number | 128U);
  return bytes + static_cast<char>(number);
}

std::string number_field(unsigned field, std::uint64_t number) {
  return varint(field << 3U) + varint(number);
}

std::string text_field(unsigned field, std::string_view text) {
  return varint(field << 3U | 2U) + varint(text.size()) + std::string(text);
}

// One external weight, from a byte for its type, a byte for its length, and key=value lines.
std::string model_with_external_fields(std::string_view input) {
  std::string tensor = number_field(1, static_cast<unsigned char>(input[1])) +
                       number_field(2, static_cast<unsigned char>(input[0])) + text_field(8, "w");
  for (input.remove_prefix(2); !input.empty();) {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(input.size(), line.size() + 1));
    const std::size_t equals = line.find('=');
    tensor += text_field(
        13, text_field(1, line.substr(0, equals)) + text_field(2, line.substr(equals + 1)));
  }
  const std::string graph = text_field(5, tensor + number_field(14, 1));
  return number_field(1, 10) + text_field(7, graph) + text_field(8, number_field(2, 21));
}

// Weights of 'i' inside the model's folder, and of 'o' outside it, with links to both.
std::filesystem::path folder_with_traps() {
  scratch_file("outside.bin", std::string(2048, 'o'));
  scratch_file("model/sub/more.bin", std::string(100, 'i'));
  scratch_file("model/empty.bin", "");
  auto folder = scratch_file("model/weights.bin", std::string(2048, 'i')).parent_path();
  std::filesystem::create_symlink("weights.bin", folder / "link.bin");
  std::filesystem::create_symlink("../outside.bin", folder / "escape.bin");
  std::filesystem::create_symlink("loop", folder / "loop");
  std::filesystem::create_directory_symlink("..", folder / "up");
  return folder;
}

}  // namespace

void fuzz_model(std::string_view input) { require_round_trip(from_bytes(std::string(input))); }

void fuzz_external_data(std::string_view input) {
  static const std::filesystem::path folder = folder_with_traps();
  if (input.size() < 2) return;
  const Model model = from_bytes(model_with_external_fields(input), folder);
  const Tensor weight = *model.graph().value("w").initializer();
  require(std::ranges::all_of(weight.bytes(), [](std::byte b) { return b == std::byte{'i'}; }),
          "weights come from files inside the model's folder, and from within their length");
  require_round_trip(model);
}

void fuzz_folding(std::string_view input) {
  Model model = from_bytes(std::string(input));
  accepts([&] { check(model); });
  accepts([&] { to_text(model); });
  require_clean_pass({"simplify", {{"freeze-initializers", "true"}}}, model);
}

// The input's hash picks the pass, so that a seed is just a model and its mutants meet them all.
void fuzz_passes(std::string_view input) {
  static const std::vector<Step> steps{{"add-nms"},
                                       {"cleanup", {{"drop-unused-inputs", "true"}}},
                                       {"extract", {{"add-output", "*"}}},
                                       {"infer-shapes"},
                                       {"inline"},
                                       {"lower"},
                                       {"partition", {{"target", "bnns"}}},
                                       {"set-opset", {{"version", "9"}}},
                                       {"set-opset", {{"version", "12"}}},
                                       {"set-opset", {{"version", "23"}}},
                                       {"set-shapes", {{"batch", "3"}}},
                                       {"set-shapes", {{"batch", "batch"}}}};
  Model model = from_bytes(std::string(input));
  require_clean_pass(steps[std::hash<std::string_view>()(input) % steps.size()], model);
}

}  // namespace onnx_surgeon::fuzz
