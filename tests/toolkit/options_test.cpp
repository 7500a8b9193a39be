#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "core/helpers.h"
#include "onnx_surgeon/passes/add_nms.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::test {
namespace {

class Speaking {
 public:
  explicit Speaking(Language language) : before_(caller_language()) {
    set_caller_language(language);
  }
  Speaking(const Speaking&) = delete;
  Speaking& operator=(const Speaking&) = delete;
  ~Speaking() { set_caller_language(before_); }

 private:
  Language before_;
};

}  // namespace

TEST_CASE("a wrong option is named before the model is read") {
  using Words = std::vector<std::string>;
  auto [words, complaint] = GENERATE(table<Words, std::string>({
      {{"add-nms", "--layout", "yolov88"}, "did you mean 'yolov8'"},
      {{"add-nms", "--topk", "0"}, "--topk: it must be from 1 to"},
      {{"add-nms", "--iou-thres", "0"}, "above 0 and at most 1"},
      {{"add-nms", "--classes", "1,-2"}, "at least 0"},
      {{"add-nms", "--img-size", "big"}, "--img-size"},
      {{"add-nms", "--box-coding", "xywh"}, "corners, centre, corners-yx or centre-yx"},
      {{"add-nms", "--boxes", "b"}, "together"},
      {{"simplify", "--max-growth", "xyz"}, "--max-growth: 'xyz' is not a size"},
      {{"simplify", "--skip", "fuse-gleu"}, "did you mean 'fuse-gelu'"},
      {{"set-opset=3"}, "from 7 to"},
      {{"set-shapes"}, "give --shape"},
      {{"set-shapes", "--batch", "0"}, "--batch"},
      {{"set-shapes", "--shape", "x=1xx2"}, "--shape"},
      {{"extract"}, "give --input"},
      {{"extract", "--output", "y", "--type", "y=real"}, "--type"},
      {{"rename", "--from", "a"}, "--to"},
      {{"freeze-input", "--value", "3"}, "expected NAME=VALUE"},
      {{"merge=other.onnx", "--connect", "a"}, "expected OUT=IN"},
  }));
  INFO(words.back());
  words.insert(words.begin(), {"missing.onnx", "out.onnx", "--pass"});
  const ProgramResult result = run_program(words);
  INFO(result.err);
  CHECK(result.status != 0);
  CHECK(result.err.find(complaint) != std::string::npos);
  CHECK(result.err.find("missing.onnx") == std::string::npos);
}

TEST_CASE("a recipe's wrong choice is named with its line") {
  const TempDir dir;
  write_file(dir / "r.yaml", "passes:\n  - add-nms:\n      topk: 5\n      layout: bogus\n");
  const std::string message = error_of([&] { load_recipe(dir / "r.yaml"); }).what();
  INFO(message);
  CHECK(message.find("r.yaml:4") != std::string::npos);
  CHECK(message.find("yolox") != std::string::npos);
  CHECK(message.find("--") == std::string::npos);
}

TEST_CASE("a C++ caller gets the same checks, in the names of the fields") {
  const Speaking cpp(Language::cpp);
  Model model = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }");
  CHECK_FAILS(add_nms(model, {.iou_thres = 45}), invalid_argument,
              ".iou_thres: it must be above 0");
  CHECK_FAILS(add_nms(model, {.layout = "bogus"}), invalid_argument, ".layout: it must be");
  CHECK_FAILS(set_shapes(model, {}), invalid_argument, "give .shapes");
  CHECK_FAILS(simplify(model, {.max_growth = ""}), invalid_argument, ".max_growth");
  CHECK(spell_pass("set-opset", "11") == "set_opset(model, {11})");

  const Speaking python(Language::python);
  CHECK_FAILS(add_nms(model, {.conf_thres = -1}), invalid_argument, "conf_thres=");
  CHECK(spell_flag("keep-io") == "keep_io=True");
  CHECK(spell_option("layout", "yolov5") == "layout=\"yolov5\"");
}

TEST_CASE("a choice is read in any letter case") {
  Model model = parse("g (float[2] x) => (float[2] y) { a = Neg(x)  b = Neg(a)  y = Relu(b) }");
  CHECK(simplify(model, {.skip = {"Remove-Repeat"}}).changes == 0);
  CHECK(simplify(model).counts == std::map<std::string, std::size_t>{{"remove-repeat", 1}});
}

TEST_CASE("a far-fetched name gets no suggestion") {
  CHECK(did_you_mean("simplfy", {"simplify", "fp16"}) == "did you mean 'simplify'?");
  CHECK(did_you_mean("quantize", {"simplify", "fp16", "rename"}).empty());
}

TEST_CASE("simplify runs a caller's rules together with its own") {
  const auto drop_abs = [](const Node& node, Patch& patch) {
    return node.input(0).producer_if("Relu") ? patch.replace(node, node.input(0)) : no_match;
  };
  check_rewrite(
      [&](Model& model) {
        return simplify(model, {.extra_rules = {{"drop-abs", {"Abs"}, drop_abs}}});
      },
      "g (float[N] x) => (float[N] y) { a = Relu(x)  b = Abs(a)  c = Relu(b)  y = Sin(c) }",
      "g (float[N] x) => (float[N] y) { a = Relu(x)  y = Sin(a) }");
}

}  // namespace onnx_surgeon::test
