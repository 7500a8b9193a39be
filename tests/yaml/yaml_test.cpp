#include "onnx_surgeon/yaml.h"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Values {
  std::vector<double> mean;
  bool crop = false;
  bool operator==(const Values&) const = default;
};

Values read_values(std::string_view bytes) {
  const auto fields = yaml::parse(bytes, "f.yaml").fields({"mean", "use-crop"});
  return {fields.require("mean").numbers(), fields.require("use-crop").boolean()};
}

std::string widened(std::u32string_view text, std::size_t width, bool big_endian) {
  std::string bytes;
  for (const char32_t unit : text) {
    for (std::size_t i = 0; i < width; ++i) {
      bytes += static_cast<char>(unit >> (8 * (big_endian ? width - 1 - i : i)));
    }
  }
  return bytes;
}

TEST_CASE("YAML reads the same however it was saved") {
  const std::string text = GENERATE(
      as<std::string>(), "mean: [1.5, 2]\nuse-crop: true\n",
      "\xEF\xBB\xBFmean: [1.5, 2]\r\nuse-crop: yes\r\n", "mean: [1.5, 2]\ruse-crop: ON",
      "# \xB9\xE9\xD2\xBB\nmean: [1.5, 2] # \xBB\xAF\nuse-crop: 1\n\x1A",
      "MEAN: ['1.5', \"2\"]\nUse_Crop: 'True'\n", "- mean:\n  - 15e-1\n  - +2\n- use-crop: y\n",
      "---\n  mean: [1.5,2]\t\n\t\n\t# note\n  use-crop:\ttrue\n...\n---\n",
      "mean:\n\xC2\xA0\xC2\xA0- 1.5\n\xC2\xA0\xC2\xA0- 2\nuse-crop:\xC2\xA0true\n",
      "```yaml\nmean: [1.5, 2]\nuse-crop: true\n```\n",
      "{\"mean\": [1.5, 2.0], \"use-crop\": true}",
      "\xEF\xBB\xBF{\r\n\t\"mean\":\t[\r\n\t\t1.5,\r\n\t\t2\r\n\t],\r\n\t\"use-crop\": true\r\n}",
      "<<: {mean: [1.5, 2], use-crop: no}\nuse-crop: yes\n");
  CAPTURE(printable(text));
  CHECK(read_values(text) == Values{{1.5, 2}, true});
}

TEST_CASE("YAML may be UTF-16 or UTF-32, with or without a byte order mark") {
  const std::size_t width = GENERATE(2U, 4U);
  const bool big_endian = GENERATE(false, true);
  const std::u32string mark = GENERATE(as<std::u32string>(), U"", U"\uFEFF");
  const std::u32string smile = width == 2 ? std::u32string{0xD83D, 0xDE00} : U"\U0001F600";
  const std::string bytes = widened(mark + U"name: é参" + smile + U"\r\n", width, big_endian);
  CHECK(yaml::parse(bytes, "f").fields({"name"}).require("name").text() == "é参\U0001F600");
}

TEST_CASE("a value in GBK is refused only where UTF-8 is needed") {
  const auto name = yaml::parse("\nname: \xCA\xC7\n", "f.yaml").fields({"name"}).require("name");
  CHECK(name.text() == "\xCA\xC7");
  const Error error = error_of([&] { name.utf8_text(); });
  CHECK(std::string(error.what()).find("f.yaml:2: name: this is not UTF-8") != std::string::npos);
}

TEST_CASE("JSON may spell a character as two escapes") {
  const auto items = yaml::parse(R"(["\ud83d\uDE00\u00e9", "\\ud83d\\ude00"])", "f").items();
  CHECK(items.at(0).text() == "\U0001F600é");
  CHECK(items.at(1).text() == R"(\ud83d\ude00)");
  CHECK(error_of([] { yaml::parse(R"(["\ud83d"])", "f"); }).code() == ErrorCode::invalid_file);
}

TEST_CASE("wide YAML may be pasted from a page, and end its lines in CR") {
  const std::size_t width = GENERATE(2U, 4U);
  const bool big_endian = GENERATE(false, true);
  const std::u32string text =
      U"\uFEFF```yaml\rmean:\r\u00A0\u00A0- 1.5\r\u00A0\u00A0- 2\ruse-crop: on\r```\r";
  CHECK(read_values(widened(text, width, big_endian)) == Values{{1.5, 2}, true});
}

TEST_CASE("a mistake in YAML is named with its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "f.yaml: the file is empty"},
      {"# nothing\n---\n", "empty"},
      {"mean:\n\t- 1\n", "f.yaml:2: the line is indented with a tab"},
      {"use-crop: no\nmean: 0,5\n", "f.yaml:2: mean: expected a finite number, found '0,5'"},
      {"mean: [0,5, 1]\n", "f.yaml:1: mean: some of these commas may be decimal commas"},
      {"mean: [1, .nan]\n", "found '.nan'"},
      {"mean: inf\n", "found 'inf'"},
      {"mean: [[1]]\n", "found a list"},
      {"mean: 1\nmean: 2\n", "f.yaml:2: key 'mean' is repeated from line 1"},
      {"- mean: 1\n- Mean: 2\n", "f.yaml:2: Mean: the key is repeated from line 1"},
      {"mean: 1\n---\nmean: 2\n", "f.yaml:3: a second document"},
      {"mean: 1\nmaen: 2\n", "did you mean 'mean'"},
      {"mean: 1\n", "key 'use-crop' is missing"},
      {"mean: 1\nuse-crop: perhaps\n", "f.yaml:2: use-crop: expected true or false"},
      {"mean:1\n", "expected 'key: value', found 'mean:1'"},
      {"mean: [1\nuse-crop: no\n", "not valid YAML"},
      {",\n", "not valid YAML"},
      {"mean: &a [*a]\n", "an alias refers to the value that holds it"},
      {"[1]: 2\n", "a key must be a word"},
      {"\x08\x07\x12", "binary data"},
  }));
  CAPTURE(text);
  const Error error = error_of([&] { read_values(text); });
  CHECK(error.code() == ErrorCode::invalid_file);
  CHECK_THAT(error.what(), ContainsSubstring(message));
}

TEST_CASE("whole numbers are exact") {
  CHECK(yaml::parse("[640, 480.0, '-1', 010]", "f").integers() == Ints{640, 480, -1, 10});
  CHECK_THROWS_AS(yaml::parse("1.5", "f").integer(), Error);
  CHECK_THROWS_AS(yaml::parse("1e30", "f").integer(), Error);
}

TEST_CASE("a list of maps keeps its order and may repeat a key") {
  const auto entries = yaml::parse("- b: 1\n- a: 2\n- b: 3\n", "f").entries();
  REQUIRE(entries.size() == 3);
  CHECK(entries[1].key() == "a");
  CHECK(entries[2].place() == "f:3: b");
}

TEST_CASE("YAML has limits on size, depth, aliases and keys") {
  std::string aliases = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  std::string nested_aliases = "a0: &a0 [x]\n";
  for (int i = 1; i < 100; ++i) {
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
    nested_aliases += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  for (const std::string& text :
       {std::string(yaml::max_bytes + 1, '#'), std::string(10'000, '['), aliases, nested_aliases,
        "? " + std::string(1025, 'k') + "\n: 1"}) {
    CHECK(error_of([&] { yaml::parse(text, "f"); }).code() == ErrorCode::limit_exceeded);
  }
}

TEST_CASE("a YAML file that cannot be read is named") {
  const TempDir dir;
  CHECK_THAT(error_of([&] { yaml::load(dir / "absent.yaml"); }).what(),
             ContainsSubstring("absent.yaml"));
  CHECK(error_of([&] { yaml::load(dir.path()); }).code() == ErrorCode::io);
}

}  // namespace
}  // namespace onnx_surgeon::test
