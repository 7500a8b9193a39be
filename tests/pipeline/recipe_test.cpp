#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/registry.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

struct KitchenOptions {
  std::filesystem::path file{};
  bool stir = false;
  int top_k = 1;
  double heat = 0;
  Ints sizes{};
  std::vector<std::string> values{};
};

Report cook(Model& /*model*/, const KitchenOptions& /*options*/) { return {}; }

std::vector<Step> recipe_in(const TempDir& dir, std::string_view text) {
  [[maybe_unused]] static const auto declared =
      registry()
          .add_pass("cook", "Has an option of each kind", cook)
          .argument("file", &KitchenOptions::file, "A path")
          .option("stir", &KitchenOptions::stir, "A flag")
          .option("top-k", &KitchenOptions::top_k, "An integer")
          .alias("best")
          .option("heat", &KitchenOptions::heat, "A number")
          .option("size", &KitchenOptions::sizes, "Integers")
          .option("value", &KitchenOptions::values, "Words");
  write_file(dir / "recipe.yaml", text);
  return load_recipe(dir / "recipe.yaml");
}

}  // namespace

TEST_CASE("a recipe gives what the flags would, with paths relative to itself") {
  const TempDir dir;
  const std::vector<Step> expected{{"cleanup"},
                                   {"cook", {{"file", dir / "a.yaml"}}},
                                   {"cook", {{"file", "/b.yaml"}}},
                                   {"partition", {{"target", "bnns"}}},
                                   {"cook",
                                    {{"file", dir / "sub/c"},
                                     {"stir", "true"},
                                     {"top-k", "-20"},
                                     {"heat", "0.25"},
                                     {"size", "3"},
                                     {"size", "4"},
                                     {"value", "x=" + (dir / "x.npy").string()},
                                     {"value", "y=1,2"}}}};
  CHECK(recipe_in(dir, R"(
passes:
  - cleanup
  - cook: a.yaml
  - cook=/b.yaml
  - partition: bnns
  - cook:
      file: sub/c
      stir: yes
      best: -20
      heat: .25
      size: [3, 4]
      value: {x: x.npy, y: [1, 2]}
)") == expected);
}

TEST_CASE("a recipe reads the same however it is spelt") {
  const TempDir dir;
  const auto clean = recipe_in(dir, "passes: [cleanup, cook: {file: f, top-k: 2, stir: false}]");
  CHECK(recipe_in(dir,
                  "\xEF\xBB\xBFPasses:\r\n- Cleanup:\r\n- COOK:\r\n  - File: f\r\n"
                  "  - Top_K: '2'\r\n  - --stir: Off\r\n") == clean);
}

TEST_CASE("a mistake in a recipe is named with its line") {
  const TempDir dir;
  for (const auto& [step, words] :
       std::map<std::string, std::string>{{"claenup", "cleanup"},
                                          {"cleanup: 3", "no argument"},
                                          {"cook", "file"},
                                          {"cook: {file: f, haet: 1}", "heat"},
                                          {"cook: {file: f, top-k: many}", "many"},
                                          {"cook: {file: f, top-k: [1, 2]}", "one value"},
                                          {"cook: {file: f, stir: }", "no value"},
                                          {"{cleanup: , drop-unused-inputs: true}", "indent"}}) {
    const std::string text = "passes:\n- toposort\n- " + step + "\n";
    const std::string said = error_of([&] { recipe_in(dir, text); }).what();
    INFO(said);
    CHECK(said.find("recipe.yaml:3") != std::string::npos);
    CHECK(said.find(words) != std::string::npos);
  }
  CHECK(error_of([&] { recipe_in(dir, "passes: []"); }).code() == ErrorCode::invalid_file);
}

}  // namespace onnx_surgeon::test
