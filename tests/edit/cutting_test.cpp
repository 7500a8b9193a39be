// What a cut needs, split, and joining the parts again.

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/passes/extract.h"
#include "onnx_surgeon/passes/merge.h"
#include "onnx_surgeon/passes/split.h"
#include "onnx_surgeon/pipeline.h"

namespace onnx_surgeon::test {
namespace {

/// Two layers that share a mask and a weight. The second also reads the embedding's shape.
Model small_decoder() {
  return parse(R"(
    g (int64[B,S] ids, int64[B,S] mask, float[1] idle)
      => (float[B,S,2] logits, float[B,S,2] "cache.0", float[B,S,2] "cache.1")
      <float[3,2] table = {1,2,3,4,5,6}, float[2,2] w = {1,-2,3,0.5}, int64[1] last = {2}> {
      embedded = Gather(table, ids)
      sizes = Shape(embedded)
      floats = Cast<to = 1>(mask)
      gate = Unsqueeze(floats, last)
      "cache.0" = MatMul(embedded, w)
      hidden = Mul("cache.0", gate)
      "cache.1" = MatMul(hidden, w)
      gated = Mul("cache.1", gate)
      logits = Reshape(gated, sizes)
    })");
}

bool has_table(const Model& model) { return static_cast<bool>(model.graph().find_value("table")); }

TEST_CASE("extract takes globs, and a value's own name goes first") {
  Model model = small_decoder();
  extract(model, {.outputs = {"cache.*"}});
  CHECK(names_of(model.graph().outputs()) == Names{"cache.0", "cache.1"});

  model =
      parse(R"(g (float[2] x) => (float[2] y0, float[2] "y[0]") { y0 = Neg(x) "y[0]" = Abs(x) })");
  extract(model, {.inputs = {"?"}, .outputs = {"y[0]"}});
  CHECK(names_of(model.graph().outputs()) == Names{"y[0]"});
  check_refused(
      small_decoder(), [](Model& m) { return extract(m, {.outputs = {"present.*"}}); },
      ErrorCode::not_found, "present.*");
}

TEST_CASE("extract does not keep a table for its shape") {
  Model model = small_decoder();
  extract(model, {.inputs = {"hidden", "mask", "ids"}, .outputs = {"logits"}});
  CHECK_FALSE(has_table(model));
  check(model);

  model = small_decoder();
  extract(model, {.outputs = {"sizes"}});
  CHECK_FALSE(has_table(model));
  check_same_results(parse(R"(g (int64[B,S] ids) => (int64[3] sizes) <int64[1] two = {2}> {
                                s = Shape(ids) sizes = Concat<axis = 0>(s, two) })"),
                     model);
}

TEST_CASE("zeros stand in for a table where the shape comes from broadcasting") {
  const auto text = R"(
    g (int64[A] ids, float[B,2] extra) => (int64 count) <float[3,2] table = {1,2,3,4,5,6}> {
      embedded = Gather(table, ids)  sum = Add(embedded, extra)  count = Size(sum)
    })";
  Model model = parse(text);
  extract(model, {.outputs = {"count"}});
  CHECK_FALSE(has_table(model));
  check_same_results_at(parse(text), model, {{"ids", {1}}, {"extra", {4, 2}}});
  check_same_results_at(parse(text), model, {{"ids", {3}}, {"extra", {1, 2}}});
}

TEST_CASE("a shape that depends on elements, or on the cut, is still computed") {
  const auto text =
      R"(g (float[4] x) => (int64[2] s) { r = Relu(x) at = NonZero(r) s = Shape(at) })";
  Model model = parse(text);
  extract(model, {.outputs = {"s"}});
  check_same_results(parse(text), model);

  model = parse(R"(g (float[4] x) => (int64[2] s) <int64[2] to = {2,2}> {
                     r = Reshape(x, to) s = Shape(r) })");
  extract(model, {.inputs = {"x", "to"}});
  CHECK(op_counts(model) == std::map<std::string, int>{{"Reshape", 1}, {"Shape", 1}});
}

TEST_CASE("extract adds the inputs and the layers' results that a cut needs") {
  Model model = small_decoder();
  extract(model, {.inputs = {"hidden"}, .add_inputs = true});
  const Names inputs = names_of(model.graph().inputs());
  CHECK(inputs == Names{"hidden", "mask", "cache.0"});
  CHECK_FALSE(has_table(model));
  check(model);
  check_refused(
      small_decoder(), [](Model& m) { return extract(m, {.inputs = {"hidden"}}); },
      ErrorCode::unsupported, "--add-inputs");
}

TEST_CASE("a size is read from another input only if names are trusted") {
  const auto inputs_kept = [](bool trusts) {
    Model model = parse(R"(g (float[N] a, float[N] b) => (float[N] y) {
                             n = Neg(b)  s = Shape(a)  y = Reshape(n, s) })");
    extract(model, {.inputs = {"b"}, .add_inputs = true, .trust_dim_names = trusts});
    check(model);
    return names_of(model.graph().inputs());
  };
  CHECK(inputs_kept(false) == Names{"b", "a"});
  CHECK(inputs_kept(true) == Names{"b"});
}

void check_split_and_merge(const Model& whole, const Names& at) {
  INFO(all_of(at));
  Model first = whole.clone();
  Model second;
  split(first, second, {.at = at});
  check(first);
  check(second);
  CHECK(merge(first, second).warnings.empty());
  CHECK(names_of(first.graph().inputs()) == names_of(whole.graph().inputs()));
  CHECK(names_of(first.graph().outputs()) == names_of(whole.graph().outputs()));
  CHECK(first.metadata() == whole.metadata());
  check_same_results(whole, first);
}

TEST_CASE("the parts of a split merge into the whole, wherever the cut is") {
  for (const char* at : {"embedded", "sizes", "gate", "cache.0", "hidden", "cache.*", "gated"})
    check_split_and_merge(small_decoder(), {at});
  const Model classifier = load(testdata("classifier.onnxtxt"));
  check_split_and_merge(classifier, {"embedding"});
}

TEST_CASE("a skip connection crosses the cut, and a shared weight is joined again") {
  const auto text = R"(
    g (float[N,2] x, bool c) => (float[N,2] y) <float[2,2] w = {1,-2,3,4}> {
      skip = MatMul(x, w)  deep = Relu(skip)  more = MatMul(deep, w)
      y = If(c) <then_branch = t () => (float[N,2] p) { p = Add(more, skip) },
                 else_branch = e () => (float[N,2] q) { q = Neg(more) }>
    })";
  Model first = parse(text);
  Model second;
  CHECK(split(first, second, {.at = {"deep"}}).counts.at("crossing") == 2);
  CHECK(names_of(first.graph().outputs()) == Names{"deep", "skip"});
  CHECK(names_of(second.graph().inputs()) == Names{"deep", "c", "skip"});
  merge(first, second);
  CHECK(first.graph().initializers().size() == 1);
  check_same_results(parse(text), first);
}

TEST_CASE("random numbers are drawn in one part only") {
  Model first = parse(R"(g (float[2] x) => (float[2] y) {
    noise = RandomNormal<shape = [2]>()  a = Add(x, noise)  y = Sub(a, noise) })");
  Model second;
  split(first, second, {.at = {"a"}});
  CHECK(op_counts(second) == std::map<std::string, int>{{"Sub", 1}});
}

TEST_CASE("a split that leaves one part empty is refused") {
  const auto refuses = [](const Names& at, ErrorCode code, std::string_view words) {
    Model second;
    check_refused(
        small_decoder(), [&](Model& m) { return split(m, second, {.at = at}); }, code, words);
  };
  refuses({"logits"}, ErrorCode::unsupported, "every output");
  refuses({"ids"}, ErrorCode::unsupported, "nothing is computed");
  refuses({"hiden"}, ErrorCode::not_found, "'hidden'");
  refuses({}, ErrorCode::invalid_argument, "--at");
}

TEST_CASE("a pipeline saves the second part only at its end") {
  const TempDir dir;
  const Step cut{"split", {{"file", dir / "second.onnx"}, {"at", "hidden"}}};
  Model model = small_decoder();
  error_of([&] { Pipeline({cut, {"extract", {{"output", "absent"}}}}).run(model); });
  CHECK(std::filesystem::is_empty(dir.path()));

  model = small_decoder();
  Pipeline({cut, {"merge", {{"file", dir / "second.onnx"}}}}).run(model);
  check_same_results(small_decoder(), model);
  CHECK_FALSE(has_table(load(dir / "second.onnx")));

  check_refused(
      small_decoder(),
      [&](Model& m) { return split(m, {.file = dir / "absent/second.onnx", .at = {"hidden"}}); },
      ErrorCode::io, "absent");
}

TEST_CASE("merge shares the inputs of equal name and type") {
  Model model = parse("g (float[N] x) => (float[N] a) { a = Neg(x) }");
  merge(model, parse("g (float[N] x) => (float[N] b) { b = Abs(x) }"));
  check_same_results(parse("g (float[N] x) => (float[N] a, float[N] b) { a = Neg(x) b = Abs(x) }"),
                     model);
  CHECK(type_of(model, "b") == "float32[N]");
}

}  // namespace
}  // namespace onnx_surgeon::test
