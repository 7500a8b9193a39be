// Small files that ask for too much. `Scene` runs the program under caps on memory and time.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/descriptions.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/passes/target.h"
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

// A list that grows by one tensor a step. `read` makes r{0} of the list s{0}.
Model growing_list(int steps, const std::string& read) {
  std::string text =
      R"(g (float[2] r0) => (float[2] y) <int64 last = {-1}> { s0 = SequenceEmpty())";
  for (int step = 1; step <= steps; ++step) {
    text += fmt::format(" a{0} = Sin(r{1}) s{0} = SequenceInsert(s{1}, a{0}) ", step, step - 1);
    text += fmt::format(fmt::runtime(read), step);
  }
  return parse(text + fmt::format(" y = Relu(r{}) }}", steps));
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
         {"--pass preproc=a.yaml", "--pass partition=a.yaml", "--pass target=a.yaml",
          "--pass postproc=a.yaml", "--pipeline a.yaml"}) {
      scene.check_refused(cause, reader + " in.onnx out.onnx"s);
    }
  }
}

TEST_CASE("a record may have 4096 bytes") {
  Model model = parse("g (float[1,2,4] x) => (float[1,2,4] y) { y = Relu(x) }");
  const auto read_at_length = [&](std::size_t bytes) {
    std::string record = R"({"units": "pixels"})";
    record.resize(bytes, ' ');
    model.set_metadata({.properties = {{"onnx_surgeon.boxes.v1:y", record}}});
    return describe_boxes(model.graph().output("y"));
  };
  CHECK(read_at_length(4096) == BoxDescription{.units = BoxUnits::pixels});
  CHECK(error_of([&] { read_at_length(4097); }).message().find("at most 4096") !=
        std::string::npos);
}

TEST_CASE("a list that is read at every step is followed only so far for each reader") {
  Model model = growing_list(1030, "r{0} = SequenceAt(s{0}, last)");
  simplify(model);
  CHECK(op_counts(model).at("SequenceAt") == 1030 - 1024);

  // The repair goes through the whole list once.
  const TempDir dir;
  write_file(dir / "plain.yaml", "{extends: onnx, without: [SequenceEmpty, SequenceInsert]}");
  model = growing_list(1030, "r{0} = SequenceAt(s{0}, last)");
  fit_to_target(model, {.target = dir / "plain.yaml"});
  CHECK(op_counts(model) == std::map<std::string, int>{{"Relu", 1}, {"Sin", 1030}});
}

TEST_CASE("simplify does not spell out a long list that is stacked at every step") {
  Model model = growing_list(200,
                             "c{0} = ConcatFromSequence<axis = 0, new_axis = 1>(s{0}) "
                             "r{0} = ReduceMax<axes = [0], keepdims = 0>(c{0})");
  simplify(model);
  CHECK(op_counts(model).at("ConcatFromSequence") == 200 - 63);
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
