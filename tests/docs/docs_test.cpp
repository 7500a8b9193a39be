#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <sstream>

#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

const std::filesystem::path manual = SOURCE_DIR "/docs";

// The page's ```sh blocks, one after another, without the indentation that a list gives them.
std::string script_of(const std::filesystem::path& page) {
  std::istringstream lines(read_file(page));
  std::string script;
  std::size_t indent = std::string::npos;
  for (std::string line; std::getline(lines, line);) {
    if (indent == std::string::npos) {
      if (line.ends_with("```sh")) indent = line.find('`');
    } else if (line.find("```") == indent) {
      indent = std::string::npos;
    } else {
      script += line.substr(std::min(indent, line.size())) + "\n";
    }
  }
  return script;
}

}  // namespace

TEST_CASE("the manual's examples run") {
  int pages = 0;
  std::vector<std::filesystem::path> files{SOURCE_DIR "/README.md"};
  files.insert(files.end(), std::filesystem::recursive_directory_iterator(manual), {});
  for (const auto& file : files) {
    const std::string script = file.extension() == ".md" ? script_of(file) : "";
    if (script.empty()) continue;
    ++pages;
    const TempDir dir;
    std::filesystem::copy(testdata(""), dir / "testdata", std::filesystem::copy_options::recursive);
    const ProgramResult result =
        run_command({"bash", "-ec", "cd \"$0\"; PATH=$1:$PATH; set -x\n" + script, dir.path(),
                     program().parent_path()});
    INFO(file << "\n" << result.err);
    CHECK(result.status == 0);
  }
  CHECK(pages > 0);
}

TEST_CASE("the page on passes is what their declarations give") {
  INFO("renew it: onnx-surgeon passes --markdown > docs/passes.md");
  const bool fresh = read_file(manual / "passes.md") == run_program({"passes", "--markdown"}).out;
  CHECK(fresh);
}

}  // namespace onnx_surgeon::test
