// Models are written here with their fields in the order that saving uses, so that a lossless
// round trip gives the same bytes.

#include "helpers.h"
#include "support/wire.h"

namespace onnx_surgeon::test::wire {
namespace {

void check_round_trip(const std::string& bytes) {
  const Model loaded = from_bytes(bytes);
  CHECK(printable(to_bytes(loaded)) == printable(bytes));
  CHECK(printable(to_bytes(loaded.clone())) == printable(bytes));
}

std::string newer_field(const std::string& where) { return field(999, "new in " + where); }

std::string notes(std::uint64_t doc, std::uint64_t metadata, const std::string& where) {
  return field(doc, "about " + where) + field(metadata, entry("key", where)) +
         field(metadata, entry("empty", "")) + newer_field(where);
}

std::string interface() { return field(11, declaration("x")) + field(12, declaration("y")); }

std::string model_with_node(const std::string& rest) {
  return model(field(1, node("y", "Custom", "x") + rest) + interface());
}

std::string attribute(const std::string& name, const std::string& content, int type) {
  return field(5, field(1, name) + content + number(20, type));
}

TEST_CASE("doc strings, metadata and newer fields survive at every level") {
  const std::string dim = number(1, 2) + field(3, "DATA_BATCH") + newer_field("dim");
  const std::string type = field(1, number(1, 1) + field(2, field(1, dim) + newer_field("shape")) +
                                        newer_field("kind")) +
                           field(6, "IMAGE") + newer_field("type");
  const std::string alpha = field(1, "alpha") + number(3, 1) + number(20, 2) +
                            field(13, "about alpha") + newer_field("attribute");
  const std::string graph =
      field(1, node("a", "Custom", "w") + field(5, alpha) + notes(6, 9, "node")) +
      field(1, node("y", "Relu", "a")) + field(2, "name") +
      field(5, tensor("w", DataType::uint8, 2) + field(9, "ab") + notes(12, 16, "weight")) +
      field(11, declaration("x", type) + notes(3, 4, "input")) +
      field(12, declaration("y") + notes(3, 4, "output")) +
      field(13, declaration("a") + notes(3, 4, "value")) + notes(10, 16, "graph");
  const std::string bytes = number(1, 10) + field(2, "maker") + field(3, "1.2") + field(4, "org") +
                            number(5, 1LL << 40) + field(7, graph) + field(8, opset("", 21)) +
                            notes(6, 14, "model");
  check_round_trip(bytes);

  Model loaded = from_bytes(bytes);
  CHECK(loaded.provenance() == Provenance{"maker", "1.2", "org", 1LL << 40});
  CHECK(loaded.metadata().find("key") == "model");
  CHECK(loaded.graph().metadata().doc_string == "about graph");
  CHECK(producer_of(loaded, "a").metadata().find("key") == "node");
  CHECK(loaded.graph().input("x").metadata().doc_string == "about input");
  loaded.graph().value("a").rename("b");
  loaded.graph().value("b").rename("a");
  CHECK(printable(to_bytes(loaded)) == printable(bytes));
}

TEST_CASE("a type that is present but empty stays present") {
  const std::string empty_element = field(4, field(1, ""));
  check_round_trip(model(field(1, node("y", "Custom", "x")) +
                         field(11, field(1, "x") + field(2, empty_element)) +
                         field(12, field(1, "y") + field(2, ""))));
}

TEST_CASE("every kind of attribute survives, empty lists and newer kinds too") {
  const std::string dense = tensor("named", DataType::uint8, 1) + field(9, "z");
  const std::string sparse =
      field(1, dense) + field(2, tensor("at", DataType::int64, 1) + field(9, std::string(8, 0))) +
      number(3, 5);
  const std::string body = field(1, node("inner", "Neg", "x")) + field(12, declaration("inner"));
  const std::string type = field(1, number(1, 7));
  const std::string nan = "\x01\x02\xc3\x7f";
  check_round_trip(model_with_node(
      attribute("f", "\x15" + nan, 1) + attribute("i", number(3, -1), 2) +
      attribute("s", field(4, std::string("\0\xff", 2)), 3) + attribute("t", field(5, dense), 4) +
      attribute("g", field(6, body), 5) + attribute("fs", "=" + nan + "=" + nan, 6) +
      attribute("is", number(8, 1) + number(8, -2), 7) + attribute("none", "", 7) +
      attribute("ss", field(9, "") + field(9, "b"), 8) + attribute("ts", field(10, dense), 9) +
      attribute("gs", field(11, body) + field(11, body), 10) +
      attribute("sparse", field(22, sparse), 11) + attribute("sparses", field(23, sparse), 12) +
      attribute("type", field(14, type), 13) + attribute("types", field(15, type), 14) +
      field(5, field(1, "newer") + number(20, 99) + newer_field("attribute"))));
}

TEST_CASE("functions keep their overloads, defaults and attribute references") {
  const auto function = [](const std::string& overload) {
    const std::string body = node("out", "Elu", "in") + attribute("alpha", field(21, "slope"), 1);
    return field(25, field(1, "Custom") + field(4, "in") + field(5, "out") + field(6, "slope") +
                         field(7, body) + field(9, opset("", 21)) + field(10, "local") +
                         field(11, field(1, "mode") + number(3, 4) + number(20, 2)) +
                         field(12, declaration("out")) + field(13, overload) +
                         notes(8, 14, overload));
  };
  const std::string bytes = model_with_node(field(7, "local") + field(8, "second")) +
                            field(8, opset("local", 1)) + function("first") + function("second");
  check_round_trip(bytes);

  const Model loaded = from_bytes(bytes);
  CHECK(loaded.find_function(producer_of(loaded, "y")) == loaded.functions().at(1));
  for (const Function* each : loaded.functions()) {
    CHECK(each->attribute_defaults() == Attributes{{"mode", 4}});
    CHECK(each->body().value("out").producer().value().has_attribute_references());
  }
}

TEST_CASE("every kind of type survives") {
  const std::string dims = field(1, number(1, -1)) + field(1, field(2, "n")) + field(1, "");
  const std::string floats = field(1, number(1, 1));
  const std::vector<std::pair<std::string, std::string>> types{
      {floats, "float32[...]"},
      {field(1, number(1, 1) + field(2, "")), "float32[]"},
      {field(1, number(1, 1) + field(2, dims)), "float32[-1,n,?]"},
      {field(8, number(1, 7) + field(2, dims)), "sparse(int64[-1,n,?])"},
      {field(9, field(1, field(4, field(1, floats)))), "optional(sequence(float32[...]))"},
      {field(5, number(1, 8) + field(2, floats)), "map(string,float32[...])"},
      {field(7, entry("domain", "name")), "opaque"},
      {newer_field("type"), "unknown"}};
  for (const auto& [type, text] : types) {
    const std::string bytes =
        model(field(11, declaration("x", type)) + field(12, declaration("x", type)));
    check_round_trip(bytes);
    CHECK(to_string(from_bytes(bytes).graph().input("x").type()) == text);
  }
}

TEST_CASE("typed fields are saved as the same values in raw_data") {
  using enum DataType;
  struct Case {
    DataType dtype;
    int size;
    std::string typed;
    std::string raw;
  };
  const std::vector<Case> cases{
      {float32, 2, field(4, "abcdefgh"), "abcdefgh"},
      {float32, 2, "%abcd%efgh", "abcdefgh"},
      {complex64, 1, field(4, "abcd") + field(4, "efgh"), "abcdefgh"},
      {float64, 1, field(10, "abcdefgh"), "abcdefgh"},
      {int64, 1, number(7, -1), std::string(8, '\xff')},
      {uint32, 1, number(11, 0xfffefdfc), "\xfc\xfd\xfe\xff"},
      {int8, 2, number(5, -2) + number(5, 3), "\xfe\x03"},
      {boolean, 1, number(5, 1), "\x01"},
      {float16, 2, field(5, varint(0x3c01) + varint(0xfbff)), "\x01\x3c\xff\xfb"},
      {float8e5m2, 1, number(5, 0x81), "\x81"},
      {int4, 3, field(5, varint(0xf1) + varint(0x07)), "\xf1\x07"},
      {float4e2m1, 1, number(5, 0x09), "\x09"},
      {float6e2m3, 3, field(5, "\x1f\x21\x38"), "\x5f\x88\x03"},
      {uint2, 5, field(5, varint(0xe4) + varint(0x03)), "\xe4\x03"}};
  for (const Case& each : cases) {
    INFO(to_string(each.dtype));
    const auto holding = [&](const std::string& payload) {
      return model(field(5, tensor("w", each.dtype, each.size) + payload));
    };
    CHECK(printable(to_bytes(from_bytes(holding(each.typed)))) ==
          printable(holding(field(9, each.raw))));
  }
}

TEST_CASE("strings, empty tensors and newer element types survive") {
  const auto newer = static_cast<DataType>(99);
  check_round_trip(model(
      field(5, number(1, 2) + number(2, 8) + field(6, "") + field(6, "\xff") + field(8, "text")) +
      field(5, tensor("empty", DataType::float32, 0) + field(9, "")) +
      field(5, tensor("raw", newer, 3) + field(9, std::string(5000, 'r'))) +
      field(5, tensor("typed", newer, 2) + field(5, "ab"))));
}

TEST_CASE("sparse weights and quantization annotations follow a rename") {
  const auto named = [](const std::string& weight, const std::string& scale) {
    const std::string sparse =
        field(1, tensor(weight, DataType::uint8, 1) + field(9, "v")) +
        field(2, tensor("at", DataType::int64, 1) + field(9, std::string(8, 0))) + number(3, 2);
    return model(field(1, node("y", "Custom", weight)) +
                 field(5, tensor(scale, DataType::float32, 1) + field(9, "abcd")) +
                 field(15, sparse) + interface() +
                 field(14, field(1, weight) + field(2, entry("SCALE_TENSOR", scale))));
  };
  check_round_trip(named("w", "s"));
  const Model loaded = from_bytes(named("w", "s"));
  CHECK(loaded.graph().value("w").sparse_initializer().value().dims == Ints{2});
  loaded.graph().value("w").rename("weight");
  loaded.graph().value("s").rename("scale");
  CHECK(printable(to_bytes(loaded)) == printable(named("weight", "scale")));
}

TEST_CASE("omitted inputs and outputs keep their places") {
  check_round_trip(model(field(1, field(1, "") + field(1, "x") + field(1, "") + field(2, "") +
                                      field(2, "y") + field(2, "") + field(4, "Custom")) +
                         interface()));
}

TEST_CASE("an unsorted model is copied as it is, and sorted once it is edited") {
  const std::string bytes =
      model(field(1, node("y", "Relu", "a")) + field(1, node("a", "Neg", "x")) + interface());
  check_round_trip(bytes);
  const Model loaded = from_bytes(bytes);
  loaded.graph().value("a").rename("b");
  CHECK(ops_of(from_bytes(to_bytes(loaded)).graph()) == "Neg Relu");
}

TEST_CASE("a name in a subgraph may be used again by a later outer value") {
  const std::string body = field(1, node("a", "Neg", "x")) + field(1, node("r", "Abs", "a")) +
                           field(12, declaration("r"));
  const std::string bytes =
      model(field(1, node("b", "Custom", "x") + attribute("body", field(6, body), 5)) +
            field(1, node("a", "Exp", "b")) + field(1, node("y", "Relu", "a")) + interface());
  const Model loaded = from_bytes(bytes);
  CHECK(printable(to_bytes(loaded)) == printable(bytes));
  CHECK(loaded.graph().value("a").use_count() == 1);
  CHECK(names_of(producer_of(loaded, "b").captures()) == "x");
  CHECK(structure_of(loaded.clone()) == structure_of(loaded));

  // An edit may bring the outer value into view, and the two must then stay apart.
  const Graph& graph = loaded.graph();
  producer_of(loaded, "a").set_input(0, graph.input("x"));
  const Graph& inner = producer_of(loaded, "b").subgraph("body");
  inner.value("r").producer().value().set_input(1, graph.value("a"));
  const Model saved = from_bytes(to_bytes(loaded));
  CHECK(names_of(producer_of(saved, "b").captures()) == "x a");
  CHECK(saved.graph().value("a").use_count() == 2);
}

}  // namespace
}  // namespace onnx_surgeon::test::wire
