// ONNX text loads back as the model that was saved, or is not written.

#include <limits>
#include <random>

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

Model model_holding(const Tensor& tensor) {
  Model model = parse("g () => () {}", 25);
  Graph& graph = model.graph();
  graph.add_output(graph.add_initializer("w", tensor));
  const Value copy = Builder::at_end(graph).op("Constant", {}, {{"value", tensor}});
  copy.set_type(tensor.type());
  graph.add_output(copy);
  return model;
}

void check_survives_text(const Model& model) {
  const TempDir dir;
  save(model, dir / "m.onnxtxt");
  INFO(read_file(dir / "m.onnxtxt"));
  CHECK((to_bytes(load(dir / "m.onnxtxt")) == to_bytes(model)));
}

TEST_CASE("text holds the weights of every element type") {
  using enum DataType;
  std::minstd_rand random(1);
  for (const DataType dtype : {float16, bfloat16, int8, uint8, int16, uint16, int32, uint32, int64,
                               uint64, boolean, float8e4m3fn, float8e5m2, int4, uint4}) {
    INFO(to_string(dtype));
    std::vector<std::byte> bytes(std::size_t{6} * bit_width(dtype) / 8);
    for (std::byte& byte : bytes) byte = std::byte(random() % (dtype == boolean ? 2 : 256));
    check_survives_text(model_holding(Tensor(dtype, {2, 3}, bytes)));
  }
}

TEST_CASE("text holds an empty list of strings") {
  check_survives_text(model_holding(Tensor::of_strings({2, 0}, {})));
}

TEST_CASE("text gives each 6-bit float a number of its own") {
  const Model model = parse("g () => (float6e3m2[3] w) <float6e3m2[3] w = {31, 33, 56}> {}", 28);
  CHECK(model.graph().value("w").constant()->byte_size() == 3);
  CHECK(to_text(model).find("{31,33,56}") != std::string::npos);
  check_survives_text(model);
  CHECK_FAILS(parse("g () => () <float6e3m2[1] w = {64}> {}", 28), invalid_model, "6 bits");
}

TEST_CASE("text holds every digit of a float") {
  using Floats = std::numeric_limits<float>;
  check_survives_text(
      model_holding(Tensor::of(std::vector{0.1F, -0.0F, 1.0F / 3, Floats::max(), Floats::min(),
                                           Floats::denorm_min(), -Floats::infinity()})));
  check_survives_text(model_holding(Tensor::of(std::vector{0.1, 1.0 / 3, 1e300})));
}

TEST_CASE("what text cannot hold is named, and the old file stays") {
  const TempDir dir;
  write_file(dir / "m.onnxtxt", "old");
  const Model model = parse("g (float[1] x) => (float[1] y) { y = Relu(x) }");
  producer_of(model, "y").set_metadata({.doc_string = "why it is here"});
  CHECK_FAILS(save(model, dir / "m.onnxtxt"), unsupported, "node[0].doc_string");
  CHECK_FAILS(save(model, dir / "m.onnxtxt", {WeightStorage::external}), invalid_argument,
              "inside");
  CHECK(read_file(dir / "m.onnxtxt") == "old");
}

TEST_CASE("a tensor's name that text cannot hold is named, as in Paddle's Constant nodes") {
  std::string bytes =
      to_bytes(parse("g () => (float y) { y = Constant<value = float conv_w {1}>() }"));
  const Model model = from_bytes(bytes.replace(bytes.find("conv_w"), 6, "conv.w"));
  const TempDir dir;
  CHECK_FAILS(save(model, dir / "m.onnxtxt"), unsupported, "attribute[0].t.name");
  CHECK_NOTHROW(from_text(to_text(model)));
}

TEST_CASE("a name that promises another format is refused") {
  const TempDir dir;
  for (const char* name : {"m.ort", "m.onnx.gz", "m.JSON", "m.engine", "m.onnx.data"}) {
    CHECK_FAILS(save(Model(), dir / name), invalid_argument, "promises");
  }
  CHECK(std::filesystem::is_empty(dir.path()));
}

}  // namespace
}  // namespace onnx_surgeon::test
