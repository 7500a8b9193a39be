// Runs the cases in cases/*.txt through the pass `target`, with --dequantize:
//
//   == REPAIR: what the case shows
//   g (float[N] x) => (y) { ... }
//   ---               where ONNX Runtime cannot run that model, one that means the same follows
//   @target TEXT      the target's keys, besides `extends: onnx`
//   @opset 13         the default is 17
//   @tolerance 0.01   the default is 1e-5
//   @gives Add Relu   REPAIR is applied, and these kinds of operator remain
//   @declines TEXT    the pass fails, and says this

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/passes/target.h"
#include "support/cases.h"

namespace onnx_surgeon::test {
namespace {

std::vector<RuleCase> repair_cases() {
  return read_cases(SOURCE_DIR "/tests/repairs/cases",
                    {"target", "opset", "tolerance", "gives", "declines"});
}

Report mend_for(Model& model, const std::string& keys, bool dequantize = true) {
  const TempDir dir;
  write_file(dir / "target.yaml", "{name: small, extends: onnx, " + keys + "}");
  return fit_to_target(model, {.target = dir / "target.yaml", .dequantize = dequantize});
}

std::string kinds_of_operator(const Model& model) {
  std::string text;
  for (const auto& entry : op_counts(model)) text += (text.empty() ? "" : " ") + entry.first;
  return text;
}

void check_repair(const RuleCase& each) {
  const int opset = std::stoi(each.claim("opset", "17"));
  const std::string divider = "\n---\n";
  const std::size_t end = each.text.find(divider);
  const Model original = with_weights(each.text.substr(0, end), opset);
  const std::string& target = each.claims.at("target");
  Model model = original.clone();
  if (each.claims.contains("declines")) {
    const std::string message = error_of([&] { mend_for(model, target); }).what();
    INFO(message);
    CHECK(message.find(each.claims.at("declines")) != std::string::npos);
    CHECK(structure_of(model) == structure_of(original));
    return;
  }
  const Report report = mend_for(model, target);
  INFO(structure_of(model));
  CHECK(report.counts.contains(each.rule()));
  CHECK(kinds_of_operator(model) == each.claims.at("gives"));
  const Model reference = end == std::string::npos
                              ? original.clone()
                              : with_weights(each.text.substr(end + divider.size()), opset);
  check_same_results(reference, model, std::stod(each.claim("tolerance", "1e-5")));
  CHECK(mend_for(model, target).changes == 0);
}

const bool are_repairs_registered = (register_cases(repair_cases(), check_repair), true);

}  // namespace

TEST_CASE("the manual lists every repair that has a case") {
  const auto listed = names_between(read_file(SOURCE_DIR "/docs/repairs.md"), "\n| `", "` |");
  for (const RuleCase& each : repair_cases()) {
    INFO(each.title);
    CHECK(listed.contains(each.rule()));
  }
}

TEST_CASE("a long chain of quantised layers becomes float, but only on request") {
  constexpr int layers = 40;
  std::string text =
      "g (float[N,2] x) => (y) <float s = {0.001}, uint8 z = {128}, int8[2,2] w = {0,1,-1,0},"
      " float one = {1}, int8 none = {0}> { q0 = QuantizeLinear(x, s, z)\n";
  for (int i = 0; i < layers; ++i) {
    text += fmt::format(
        "m{0} = Flatten(q{0}) q{1} = QLinearMatMul(m{0}, s, z, w, one, none, s, z)\n", i, i + 1);
  }
  const Model original =
      with_weights(text + "y = DequantizeLinear(q" + std::to_string(layers) + ", s, z) }");
  Model model = original.clone();
  const std::string target = "types: [float32]";
  CHECK(error_of([&] { mend_for(model, target, false); }).code() == ErrorCode::unsupported);
  mend_for(model, target);
  const std::map<std::string, int> expected{
      {"Clip", layers + 1}, {"Flatten", layers}, {"MatMul", layers}};
  CHECK(op_counts(model) == expected);
  check_same_results(original, model, 0.001);
}

}  // namespace onnx_surgeon::test
