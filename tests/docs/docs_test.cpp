// The manual against the program: its examples, the output that it shows, and its links.

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cctype>
#include <set>
#include <sstream>

#include "onnx_surgeon/text.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

const std::filesystem::path root = SOURCE_DIR;

std::vector<std::filesystem::path> pages() {
  std::vector<std::filesystem::path> found{root / "README.md", root / "CHANGELOG.md"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / "docs")) {
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  }
  return found;
}

/// An `sh` block, and the `text` block right after it, if there is one.
struct Example {
  std::string script{};
  std::string output{};
};

struct Page {
  /// The lines outside code blocks.
  std::vector<std::string> prose{};
  std::vector<Example> examples{};
};

Page read_page(const std::filesystem::path& path) {
  Page page;
  std::istringstream lines(read_file(path));
  bool follows_script = false;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t indent = line.find_first_not_of(' ');
    if (indent == std::string::npos) continue;
    if (line.find("```") != indent) {
      page.prose.push_back(line);
      follows_script = false;
      continue;
    }
    std::string block;
    for (std::string inner; std::getline(lines, inner) && inner.find("```") != indent;) {
      block += inner.substr(std::min(indent, inner.size())) + "\n";
    }
    if (follows_script && line.ends_with("```text")) page.examples.back().output = block;
    follows_script = line.ends_with("```sh");
    if (follows_script) page.examples.push_back({.script = block});
  }
  return page;
}

/// Whether `printed` is `shown`, in which "..." stands for anything.
bool is_shown(std::string_view shown, const std::string& printed) {
  std::string glob;
  while (!shown.empty()) {
    const bool is_gap = shown.starts_with("...");
    glob += is_gap ? "*" : fmt::format("\\{}", shown.front());
    shown.remove_prefix(is_gap ? 3 : 1);
  }
  return ::fnmatch(glob.c_str(), printed.c_str(), 0) == 0;
}

/// As GitHub makes them of the headings.
std::set<std::string> anchors_of(const Page& page) {
  std::set<std::string> anchors;
  for (const std::string& line : page.prose) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char c : ascii::lower(line.substr(line.find(' ') + 1))) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(static_cast<unsigned char>(c)) || c == '-' || c == '_') anchor += c;
    }
    anchors.insert(anchor);
  }
  return anchors;
}

std::vector<std::string> links_of(const Page& page) {
  std::vector<std::string> links;
  for (const std::string& line : page.prose) {
    for (auto at = line.find("]("); at != std::string::npos; at = line.find("](", at + 1)) {
      links.push_back(line.substr(at + 2, line.find(')', at) - at - 2));
    }
  }
  std::erase_if(links, [](const std::string& link) { return link.starts_with("https://"); });
  return links;
}

}  // namespace

TEST_CASE("the manual's examples run, and print what it shows") {
  int outputs = 0;
  for (const auto& path : pages()) {
    const TempDir dir;
    std::filesystem::copy(testdata(""), dir / "testdata", std::filesystem::copy_options::recursive);
    for (const auto& [script, output] : read_page(path).examples) {
      const ProgramResult result =
          run_command({"bash", "-ec", "cd \"$0\"; PATH=$1:$PATH; exec 2>&1\n" + script, dir.path(),
                       program().parent_path()});
      INFO(path << "\n" << script << "\n" << result.out);
      const bool shows_error = ("\n" + output).find("\nerror: ") != std::string::npos;
      CHECK((shows_error ? result.status == 1 || result.status == 2 : result.status == 0));
      if (output.empty()) continue;
      ++outputs;
      CHECK(is_shown(output, result.out));
    }
  }
  CHECK(outputs > 0);
}

TEST_CASE("the manual's links lead somewhere, and the README's to every page") {
  std::set<std::filesystem::path> listed{root / "README.md"};
  for (const auto& path : pages()) {
    for (const std::string& link : links_of(read_page(path))) {
      INFO(path << ": " << link);
      const std::size_t hash = link.find('#');
      const auto file = hash == 0 ? path : path.parent_path() / link.substr(0, hash);
      REQUIRE(std::filesystem::exists(file));
      if (hash != std::string::npos) {
        CHECK(anchors_of(read_page(file)).contains(link.substr(hash + 1)));
      }
      if (path == root / "README.md") listed.insert(file);
    }
  }
  for (const auto& path : pages()) {
    INFO(path);
    CHECK(listed.contains(path));
  }
}

TEST_CASE("the two umbrella headers include all but the optional ones") {
  const auto folder = root / "include/onnx_surgeon";
  const std::string umbrellas =
      read_file(folder / "onnx_surgeon.h") + read_file(folder / "toolkit.h");
  std::set<std::string> unnamed;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder);
    if (!entry.is_directory() && umbrellas.find("onnx_surgeon/" + name) == std::string::npos) {
      unnamed.insert(name);
    }
  }
  CHECK(unnamed ==
        std::set<std::string>{"export.h", "onnx_surgeon.h", "proto.h", "toolkit.h", "yaml.h"});
}

TEST_CASE("the page on passes is what their declarations give") {
  INFO("renew it: onnx-surgeon passes --markdown > docs/passes.md");
  const bool fresh =
      read_file(root / "docs/passes.md") == run_program({"passes", "--markdown"}).out;
  CHECK(fresh);
}

}  // namespace onnx_surgeon::test
