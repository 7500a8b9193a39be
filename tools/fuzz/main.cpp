// libFuzzer's entry points. `--target=NAME` picks the target; libFuzzer ignores such flags.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <span>

#include "fuzz.h"

namespace onnx_surgeon::fuzz {
namespace {

struct Target {
  std::string_view flag;
  void (*run)(std::string_view);
};

constexpr std::array targets{
    Target{"--target=model", fuzz_model},   Target{"--target=external", fuzz_external_data},
    Target{"--target=arrays", fuzz_arrays}, Target{"--target=yaml", fuzz_yaml},
    Target{"--target=shapes", fuzz_shapes}, Target{"--target=folding", fuzz_folding},
    Target{"--target=passes", fuzz_passes},
};
const Target* chosen = nullptr;

struct ScratchFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("onnx-surgeon-fuzz-{}", ::getpid());
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "SUMMARY: broken promise: {}\n", promise);
  std::abort();
}

std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view bytes) {
  static const ScratchFolder folder;
  std::filesystem::path path = folder.path / name;
  std::filesystem::create_directories(path.parent_path());
  // Truncating would make some file systems wait for the disk.
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace onnx_surgeon::fuzz

using namespace onnx_surgeon::fuzz;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

ONNX_SURGEON_API int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const char* word : std::span(*argv, static_cast<std::size_t>(*argc))) {
    const auto* found = std::ranges::find(targets, word, &Target::flag);
    if (found != targets.end()) chosen = found;
  }
  if (chosen) return 0;
  for (const Target& target : targets) fmt::print(stderr, "usage: {} {}\n", **argv, target.flag);
  std::exit(2);
}

ONNX_SURGEON_API int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  accepts([&] { chosen->run(as_text(data, size)); });
  return 0;
}

// Few changes to a model's bytes still load, so passes mostly get changes to its graph.
ONNX_SURGEON_API std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                                     std::size_t capacity, unsigned seed) {
  if ((chosen->run == fuzz_folding || chosen->run == fuzz_passes) && seed % 4 != 0) {
    const auto changed = mutate_graph(as_text(data, size), seed);
    if (changed && changed->size() <= capacity) {
      std::ranges::copy(*changed, data);
      return changed->size();
    }
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
}
// NOLINTEND(readability-identifier-naming)
