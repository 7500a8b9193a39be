// Runs the cases in cases/*.txt. Each is a title, a model as `with_weights` reads it, and claims:
//
//   @gives Attention Mul   these operators remain, and the results are the same
//   @declines TEXT         nothing changes, and the report gives this reason
//   @inputs 3              Attention has so many inputs
//   @has NAME              Attention has this attribute
//   @warns TEXT            without it, fusing must give no warning
//   @notes TEXT
//   @shapes q=1,2 k=3,2    compare at these sizes alone
//   @tolerance 0.01        the default is 1e-5
//   @onnxruntime-only      with that option; without it, TensorRT must accept each Attention

#include <catch2/catch_test_macros.hpp>
#include <sstream>

#include "onnx_surgeon/passes/fuse_attention.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/passes/target.h"
#include "onnx_surgeon/walk.h"
#include "support/cases.h"

namespace onnx_surgeon::test {
namespace {

void check_results(const RuleCase& each, const Model& original, const Model& model) {
  if (!each.claims.contains("shapes"))
    return check_same_results(original, model, std::stod(each.claim("tolerance", "1e-5")));
  std::vector<std::pair<std::string, Ints>> shapes;
  std::istringstream words(each.claims.at("shapes"));
  for (std::string word; words >> word;) {
    const std::size_t sign = word.find('=');
    shapes.emplace_back(word.substr(0, sign), *static_sizes(parse_shape(word.substr(sign + 1))));
  }
  check_same_results_at(original, model, shapes);
}

void check_form(const RuleCase& each, const Model& model) {
  for (const Node& node : nodes_under(model.graph())) {
    if (!node.is("Attention")) continue;
    if (each.claims.contains("has")) CHECK(node.attribute(each.claims.at("has")));
    if (each.claims.contains("inputs"))
      CHECK(std::to_string(node.input_count()) == each.claims.at("inputs"));
  }
  const auto objections = check_target(model, load_target("tensorrt")).objections;
  INFO((objections.empty() ? "" : objections.front().cause));
  CHECK(objections.empty() != each.claims.contains("onnxruntime-only"));
}

void check_attention_case(const RuleCase& each) {
  const FuseAttentionOptions options{.onnxruntime_only = each.claims.contains("onnxruntime-only")};
  const Model original = with_weights(each.text, 23);
  Model model = original.clone();
  const Report report = fuse_attention(model, options);
  std::string account = structure_of(model);
  for (const std::string& line : report.notes) account += "\n" + line;
  for (const std::string& line : report.warnings) account += "\n" + line;
  INFO(account);
  if (each.claims.contains("declines")) {
    CHECK(structure_of(model) == structure_of(original));
    CHECK(mentions(report, each.claims.at("declines")));
    CHECK(mentions(report, "nothing was fused"));
    return;
  }
  REQUIRE(operators_of(model) == each.claims.at("gives"));
  CHECK(report.warnings.empty() != each.claims.contains("warns"));
  CHECK(mentions(report, each.claim("warns", "wrote")));
  CHECK(mentions(report, each.claim("notes", "wrote")));
  check_form(each, model);
  check_results(each, original, model);
  CHECK(fuse_attention(model, options).changes == 0);

  INFO("the way back");
  set_opset(model, {.version = 17});
  CHECK_FALSE(op_counts(model).contains("Attention"));
  check_results(each, original, model);

  if (!options.onnxruntime_only) {
    INFO("and forth again");
    set_opset(model, {.version = 23});
    CHECK(fuse_attention(model).counts.at("fused") == report.counts.at("fused"));
    check_results(each, original, model);
  }

  INFO("after simplify");
  Model simple = original.clone();
  simplify(simple);
  CHECK(fuse_attention(simple, options).counts.at("fused") == report.counts.at("fused"));
  check_results(each, original, simple);
}

[[maybe_unused]] const bool has_attention_cases = [] {
  register_cases(read_cases(SOURCE_DIR "/tests/attention/cases",
                            {"gives", "declines", "inputs", "has", "warns", "notes", "shapes",
                             "tolerance", "onnxruntime-only"}),
                 check_attention_case);
  return true;
}();

}  // namespace

}  // namespace onnx_surgeon::test
