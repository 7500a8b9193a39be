// Small files that ask for too much. `Scene` runs the program under caps on memory and time.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "scene.h"

namespace onnx_surgeon::test {
namespace {

using namespace std::string_literals;

const std::string text_header = R"(<ir_version: 8, opset_import: ["": 17, "local": 1]>)";

std::string nested_graphs(int depth) {
  std::string graph;
  for (int level = 0; level < depth; ++level) {
    const std::string body = wire::field(1, "body") + wire::field(6, graph) + wire::number(20, 5);
    graph = wire::field(1, wire::field(4, "Loop") + wire::field(5, body));
  }
  return model_around(graph);
}

// Function i calls function i + 1 `calls` times, and the last does `leaf`.
std::string nested_functions(int depth, int calls, const std::string& leaf = "Neg") {
  std::string text = text_header + "g (float[2] x) => (float[2] y) { y = local.f0(x) }";
  for (int level = 0; level < depth; ++level) {
    text += fmt::format(R"( <domain: "local", opset_import: ["": 17, "local": 1]>
                            f{} (v0) => (v{}) {{)",
                        level, calls);
    const std::string callee = level + 1 == depth ? leaf : fmt::format("local.f{}", level + 1);
    for (int call = 0; call < calls; ++call) {
      text += fmt::format(" v{} = {}(v{})\n", call + 1, callee, call);
    }
    text += "}";
  }
  return text;
}

}  // namespace

TEST_CASE("graphs, types and text nest only so deep") {
  CHECK(from_bytes(nested_graphs(64)).graphs().size() == 65);
  const Scene scene;
  write_file(scene / "in.onnx", nested_graphs(5000));
  scene.check_refused("64");

  std::string type;
  for (int level = 0; level < 5000; ++level) type = wire::field(4, wire::field(1, type));
  write_file(scene / "in.onnx",
             model_around(wire::field(11, wire::field(1, "x") + wire::field(2, type))));
  scene.check_refused("types nest more than 64");

  std::string text = text_header + "g (";
  for (int level = 0; level < 100'000; ++level) text += "seq(";
  write_file(scene / "in.onnxtxt", text);
  scene.check_refused("nests too deeply", "in.onnxtxt out.onnx");
}

TEST_CASE("functions may not expand without bound") {
  const Scene scene;
  write_file(scene / "in.onnxtxt", nested_functions(40, 2));
  for (const std::string pass : {"inline", "simplify", "fp16"}) {
    scene.check_refused("expand to more than", "--pass " + pass + " in.onnxtxt out.onnx");
  }
  scene.check_refused("expand to more than", "check in.onnxtxt");
  scene.check_refused("expand to more than", "verify in.onnxtxt in.onnxtxt");
  // What needs no expansion still works.
  CHECK(scene.run("inspect in.onnxtxt").status == 0);
  CHECK(scene.run("--pass cleanup --pass infer-shapes in.onnxtxt copy.onnx").status == 0);

  write_file(scene / "in.onnxtxt", nested_functions(1000, 1));
  scene.check_refused("64", "--pass inline in.onnxtxt out.onnx");
  write_file(scene / "in.onnxtxt", nested_functions(3, 1, "local.f0"));
  scene.check_refused("itself", "--pass inline in.onnxtxt out.onnx");
}

TEST_CASE("element counts that overflow are refused") {
  const Scene scene;
  const auto write_weight = [&](const Ints& dims) {
    std::string tensor = wire::number(2, 1) + wire::field(8, "vast") + wire::field(9, "");
    for (const std::int64_t size : dims) tensor += wire::number(1, size);
    write_file(scene / "in.onnx", model_around(wire::field(5, tensor)));
  };
  // The first two wrap around to no elements, or no bytes, which is what the file holds.
  for (const Ints& dims :
       {Ints{1L << 32, 1L << 32}, Ints{1L << 62}, Ints{1L << 40}, Ints{-1, 0}, Ints(300, 0)}) {
    write_weight(dims);
    scene.check_refused("'vast'");
  }
}

TEST_CASE("folding leaves alone what would take too much memory") {
  const Scene scene;
  write_file(scene / "in.onnxtxt", text_header + R"(
    g () => (float[?,?] filled, float[?,?] vast, int64[?] counted)
    <int64[2] large = {100000, 100000}, int64[2] wraps = {4294967296, 4294967296}, float one = {1},
     int64 zero = {0}, int64 step = {1}, int64 far = {9223372036854775807}> {
      filled = ConstantOfShape(large)
      vast = Expand(one, wraps)
      counted = Range(zero, far, step)
    })");
  REQUIRE(scene.run("--pass simplify in.onnxtxt out.onnx").status == 0);
  const auto counts = op_counts(load(scene / "out.onnx"));
  for (const char* kept : {"ConstantOfShape", "Expand", "Range"}) CHECK(counts.contains(kept));
}

TEST_CASE("every YAML reader refuses a huge file, deep nesting and a bomb of aliases") {
  const Scene scene;
  save(load(testdata("classifier.onnxtxt")), scene / "in.onnx");
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const std::vector<std::pair<std::string, std::string>> cases{
      {std::string(2'000'000, '#'), "at most"},
      {std::string(100'000, '['), "nest"},
      {bomb, "values"}};
  for (const auto& [text, cause] : cases) {
    write_file(scene / "a.yaml", text);
    for (const char* reader :
         {"--pass preproc=a.yaml", "--pass partition=a.yaml", "--pipeline a.yaml"}) {
      scene.check_refused(cause, reader + " in.onnx out.onnx"s);
    }
  }
}

TEST_CASE("a picture or array that claims a vast size is refused") {
  const Scene scene;
  save(load(testdata("classifier.onnxtxt")), scene / "in.onnx");
  // The headers of a grey JPEG of 60000 by 60000 pixels.
  write_file(scene / "vast.jpg",
             "\xff\xd8\xff\xc0\0\x0b\x08\xea\x60\xea\x60\x01\x01\x11\0"
             "\xff\xda\0\x08\x01\x01\0\0\x3f\0\xff\xd9"s);
  scene.check_refused("60000x60000", "run in.onnx --input vast.jpg");

  const std::string header =
      "{'descr': '<f4', 'fortran_order': False, 'shape': (99999, 99999, 99)}";
  write_file(scene / "vast.npy",
             "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header);
  scene.check_refused("truncated", "run in.onnx --input image=vast.npy");
}

}  // namespace onnx_surgeon::test
