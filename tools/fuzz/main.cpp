// libFuzzer's entry points. `--target=NAME` picks the target; libFuzzer ignores such flags.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <span>

#include "fuzz.h"

namespace onnx_surgeon::fuzz {
namespace {

struct Fuzzer {
  std::string_view flag;
  void (*run)(std::string_view);
  /// Few changes to the bytes of a model or a settings file get past its parser.
  std::optional<std::string> (*mutate)(std::string_view, unsigned) = nullptr;
};

constexpr std::array fuzzers{
    Fuzzer{"--target=model", fuzz_model},
    Fuzzer{"--target=external", fuzz_external_data},
    Fuzzer{"--target=arrays", fuzz_arrays},
    Fuzzer{"--target=yaml", fuzz_yaml},
    Fuzzer{"--target=json", fuzz_preprocessing, mutate_number},
    Fuzzer{"--target=paddle", fuzz_preprocessing, mutate_number},
    Fuzzer{"--target=target-file", fuzz_target_file, mutate_number},
    Fuzzer{"--target=records", fuzz_records, mutate_number},
    Fuzzer{"--target=shapes", fuzz_shapes},
    Fuzzer{"--target=folding", fuzz_folding, mutate_graph},
    Fuzzer{"--target=passes", fuzz_passes, mutate_graph},
    Fuzzer{"--target=target", fuzz_target, mutate_graph},
    Fuzzer{"--target=fusions", fuzz_fusions, mutate_graph},
    Fuzzer{"--target=precision", fuzz_precision, mutate_graph},
    Fuzzer{"--target=edits", fuzz_edits, mutate_graph},
};
const Fuzzer* chosen = nullptr;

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

std::filesystem::path scratch_target(const std::filesystem::path& name, std::string text) {
  // A backslash may spell a slash.
  std::erase_if(text, [](char letter) { return letter == '/' || letter == '\\'; });
  return scratch_file(name, text);
}

}  // namespace onnx_surgeon::fuzz

using namespace onnx_surgeon::fuzz;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

ONNX_SURGEON_API int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const char* word : std::span(*argv, static_cast<std::size_t>(*argc))) {
    const auto* found = std::ranges::find(fuzzers, word, &Fuzzer::flag);
    if (found != fuzzers.end()) chosen = found;
  }
  // libFuzzer counts only wall time, but ends in good order on SIGUSR1.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  if (chosen) return 0;
  for (const Fuzzer& each : fuzzers) fmt::print(stderr, "usage: {} {}\n", **argv, each.flag);
  std::exit(2);
}

ONNX_SURGEON_API int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  accepts([&] { chosen->run(as_text(data, size)); });
  return 0;
}

ONNX_SURGEON_API std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                                     std::size_t capacity, unsigned seed) {
  if (chosen->mutate && seed % 3 != 0) {
    const auto changed = chosen->mutate(as_text(data, size), seed);
    if (changed && changed->size() <= capacity) {
      std::ranges::copy(*changed, data);
      return changed->size();
    }
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
}
// NOLINTEND(readability-identifier-naming)
