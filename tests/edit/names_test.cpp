// Named dimensions, globs, and what a model says about itself.

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/passes/rename.h"
#include "onnx_surgeon/passes/set_metadata.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/passes/strip.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::test {
namespace {

Model cached_model() {
  Model model = parse(R"(
    g (float[batch,now] x, float[batch,past] "past.0", float[batch,past] "past.1", float[batch,m] mask)
      => (float[batch,total] "present.0", float[batch,total] "present.1") {
      joined = Concat<axis = 1>("past.0", x)
      "present.0" = Mul(joined, mask)
      "present.1" = Concat<axis = 1>("past.1", x)
    })");
  model.graph().input("mask").set_type({DataType::float32, {"batch", "past + now"}});
  return model;
}

TEST_CASE("a dimension gets its size in every input, and formulas follow") {
  Model model = cached_model();
  set_shapes(model, {.dims = {"batch=2", "now=1", "past=7"}});
  CHECK(type_of(model, "past.1") == "float32[2,7]");
  CHECK(type_of(model, "mask") == "float32[2,8]");
  CHECK(type_of(model, "present.0") == "float32[2,8]");
  check(model);

  model = cached_model();
  set_shapes(model, {.dims = {"past=0", "*=3"}});
  CHECK(type_of(model, "past.0") == "float32[3,0]");
  CHECK(type_of(model, "mask") == "float32[3,3]");
}

TEST_CASE("dimensions are renamed all at once, in outputs too") {
  Model model = cached_model();
  set_shapes(model, {.dims = {"now=past", "past=now", "total=T"}});
  CHECK(type_of(model, "x") == "float32[batch,past]");
  CHECK(type_of(model, "mask") == "float32[batch,now + past]");
  CHECK(type_of(model, "present.1") == "float32[batch,T]");
  CHECK(set_shapes(model, {.dims = {"T=U"}}).changes == 2);
}

TEST_CASE("a shape's glob gives way to a name") {
  Model model = cached_model();
  set_shapes(model, {.shapes = {"past.1=Bx5", "past.*=Bx3"}});
  CHECK(type_of(model, "past.0") == "float32[B,3]");
  CHECK(type_of(model, "past.1") == "float32[B,5]");
}

TEST_CASE("dimensions and globs that cannot be set say why") {
  const auto refuses = [](const SetShapesOptions& options, ErrorCode code, std::string_view words) {
    check_refused(cached_model(), [&](Model& m) { return set_shapes(m, options); }, code, words);
  };
  refuses({.dims = {"bach=1"}}, ErrorCode::not_found, "'batch'");
  refuses({.dims = {"total=8"}}, ErrorCode::unsupported, "only outputs");
  refuses({.dims = {"now=1", "now=2"}}, ErrorCode::invalid_argument, "twice");
  refuses({.dims = {"now=-3"}}, ErrorCode::invalid_argument, "-3");
  refuses({.dims = {"now=1", "past=7", "past + now=5"}}, ErrorCode::shape_mismatch, "Mul");
  refuses({.shapes = {"cache*=1x1"}}, ErrorCode::not_found, "cache*");
  refuses({.shapes = {"p*=1x1", "*0=1x2"}}, ErrorCode::invalid_argument, "twice");
}

TEST_CASE("rename carries over what each star fits") {
  Model model = cached_model();
  const Report report =
      rename(model, {.from = {"p*.*", "past.1", "[x]*"}, .to = {"*_cache_*", "second", "input*"}});
  CHECK(report.counts.at("renamed") == 5);
  CHECK(names_of(model.graph().inputs()) == Names{"input", "ast_cache_0", "second", "mask"});
  CHECK(names_of(model.graph().outputs()) == Names{"resent_cache_0", "resent_cache_1"});

  const auto refuses = [](const RenameOptions& options, ErrorCode code, std::string_view words) {
    check_refused(cached_model(), [&](Model& m) { return rename(m, options); }, code, words);
  };
  refuses({.from = {"cache*"}, .to = {"*"}}, ErrorCode::not_found, "cache*");
  refuses({.from = {"past.*"}, .to = {"cache"}}, ErrorCode::invalid_argument, "both 'past.0'");
  refuses({.from = {"past.*"}, .to = {"*_*"}}, ErrorCode::invalid_argument, "more *");
  refuses({.from = {"past.*", "*.0"}, .to = {"a*", "b*"}}, ErrorCode::invalid_argument,
          "two globs");
}

TEST_CASE("strip leaves only the model's own metadata, and what it is told to keep") {
  const auto text = R"(<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
    g (float[2] x, bool c) => (float[2] y) <float[2] w = {1,2}> {
      t = local.F(x)
      y = If(c) <then_branch = a () => (float[2] p) { p = Add(t, w) },
                 else_branch = b () => (float[2] q) { q = Neg(t) }>
    }
    <domain: "local", opset_import: ["" : 17]> F (a) => (b) { b = Relu(a) })";
  Model model = parse(text);
  const Metadata secret{"/home/ann/model.py", {{"stack_trace", "/home/ann"}}};
  for (Graph* graph : model.graphs()) {
    graph->set_metadata(secret);
    for (const Node& node : graph->nodes()) node.set_metadata(secret);
    for (const Value value : values_of(*graph)) value.set_metadata(secret);
  }
  model.set_metadata({"/home/ann", {{"names", "cat"}}});
  Model picky = model.clone();
  strip(picky, {.keep = {"stack*"}});
  CHECK(picky.graph().input("x").metadata() == Metadata{"", secret.properties});

  strip(model);
  Model plain = parse(text);
  plain.set_metadata({"", {{"names", "cat"}}});
  CHECK(to_bytes(model) == to_bytes(plain));
  CHECK(strip(model).changes == 0);
}

TEST_CASE("strip reaches the doc strings of tensors and attributes") {
  // Text cannot hold them, so fields of the same length are given their numbers.
  std::string bytes = to_bytes(parse(R"(g (float[2] x) => (float[2] y) {
    c = Constant<value = float[2] secret {1,2}>()  e = Elu<secrex = 1.0>(x)  y = Add(e, c) })"));
  bytes.at(bytes.find("\x42\x06secret")) = '\x62';
  const std::string unknown = "\x0a\x06secrex";
  bytes.replace(bytes.find(unknown), unknown.size(), "\x0a\x01z\x6a\x03sec");
  Model model = from_bytes(bytes);
  CHECK(strip(model).counts.at("doc strings") == 2);
  CHECK(to_bytes(model).find("sec") == std::string::npos);
  CHECK(model.graph().value("c").constant() == Tensor::of<float>({1, 2}));
}

TEST_CASE("set-metadata removes, then sets") {
  Model model = cached_model();
  model.set_metadata({"old", {{"a.1", "x"}, {"b", "y"}, {"a.2", "z"}}});
  const SetMetadataOptions options{
      .set = {"b=k=v", "a.1="}, .doc_string = "", .producer_name = "me", .model_version = 3};
  CHECK(set_metadata(model, {.remove = {"a.*"}}).counts.at("removed") == 2);
  set_metadata(model, options);
  CHECK(model.metadata() == Metadata{"", {{"b", "k=v"}, {"a.1", ""}}});
  CHECK(model.provenance() == Provenance{.producer_name = "me", .model_version = 3});
  CHECK(set_metadata(model, options).changes == 0);

  const auto refuses = [](const SetMetadataOptions& wrong, ErrorCode code, std::string_view words) {
    check_refused(cached_model(), [&](Model& m) { return set_metadata(m, wrong); }, code, words);
  };
  refuses({.remove = {"author"}}, ErrorCode::not_found, "'author'");
  refuses({.set = {"=text"}}, ErrorCode::invalid_argument, "no key");
  refuses({.set = {"onnx_surgeon.image.v1:x=yes"}}, ErrorCode::invalid_model, "JSON");
  refuses({}, ErrorCode::invalid_argument, "--set");
}

}  // namespace
}  // namespace onnx_surgeon::test
