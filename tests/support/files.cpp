#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "support/support.h"

namespace onnx_surgeon::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "onnx-surgeon-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return bytes;
}

std::filesystem::path testdata(const std::filesystem::path& name) {
  return std::filesystem::path(SOURCE_DIR) / "testdata" / name;
}

std::filesystem::path corpus(const std::filesystem::path& name) {
  const char* chosen = std::getenv("CORPUS");
  if (!chosen) SKIP("CORPUS does not name a folder of published models");
  return std::filesystem::path(chosen) / name;
}

std::filesystem::path program() { return BINARY_DIR "/bin/onnx-surgeon"; }

ProgramResult run_program(std::vector<std::string> args, const std::string& input) {
  args.insert(args.begin(), program());
  return run_command(std::move(args), input);
}

ProgramResult run_command(std::vector<std::string> command, const std::string& input) {
  const TempDir dir;
  const std::filesystem::path in = dir / "in";
  const std::filesystem::path out = dir / "out";
  const std::filesystem::path err = dir / "err";
  write_file(in, input);
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, 0, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&streams, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);

  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  const int failed = posix_spawnp(&child, words[0], &streams, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  int status = 0;
  if (failed != 0 || waitpid(child, &status, 0) != child) {
    throw std::runtime_error("cannot run " + command[0]);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out),
          read_file(err)};
}

}  // namespace onnx_surgeon::test
