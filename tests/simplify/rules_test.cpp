// Runs the cases in cases/*.txt. Each is a title, a model as `with_weights` reads it, and claims:
//
//   == RULE: what the case shows
//   g (float[N] x) => (y) { ... }
//   @opset 13         the default is 17
//   @tolerance 0.01   the default is 1e-5
//   @gives Add Relu   RULE fires, and these operators remain
//   @declines TEXT    RULE does not fire, and --explain gives this reason
//
// Without @gives, the model must not change at all.

#include <catch2/catch_test_macros.hpp>
#include <set>

#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/rewrite.h"
#include "support/cases.h"

namespace onnx_surgeon::test {

namespace {

std::vector<RuleCase> all_cases() {
  return read_cases(SOURCE_DIR "/tests/simplify/cases",
                    {"opset", "tolerance", "gives", "declines"});
}

bool has_fired(const Report& report, const std::string& rule) {
  return report.counts.contains(rule);
}

bool has_declined(const Report& report, const std::string& rule, const std::string& reason) {
  return mentions(report, reason + " (" + rule + ")");
}

void check_skipping_stops_it(const RuleCase& each, const Model& original, const Model& result) {
  Model model = original.clone();
  CHECK_FALSE(has_fired(simplify(model, {.skip = {each.rule()}}), each.rule()));
  CHECK((structure_of(model) != structure_of(result) || op_counts(model) != op_counts(result)));
}

void check_case(const RuleCase& each) {
  const Model original = with_weights(each.text, std::stoi(each.claim("opset", "17")));
  Model model = original.clone();
  const Report report = simplify(model, {.explain = true});
  std::string account = structure_of(model);
  for (const std::string& note : report.notes) {
    if (note.find(':') != std::string::npos) account += "\n" + note;
  }
  INFO(account);
  const bool fires = each.claims.contains("gives");
  CHECK(has_fired(report, each.rule()) == fires);
  if (each.claims.contains("declines")) {
    CHECK(has_declined(report, each.rule(), each.claims.at("declines")));
  }
  if (!fires) {
    CHECK(structure_of(model) == structure_of(original));
    return;
  }
  CHECK(operators_of(model) == each.claims.at("gives"));
  check_same_results(original, model, std::stod(each.claim("tolerance", "1e-5")));
  check_skipping_stops_it(each, original, model);
  CHECK(simplify(model).changes == 0);
}

std::set<std::string> declared_rules() {
  const std::vector<std::string> names = simplify_rules();
  return {names.begin(), names.end()};
}

/// Each case is a test under its title, so `test_simplify 'fuse-gelu*'` runs those of one rule.
const bool are_registered = (register_cases(all_cases(), check_case), true);

}  // namespace

TEST_CASE("every rule has a case where it fires and one where it must not") {
  std::set<std::string> firing;
  std::set<std::string> resting;
  for (const RuleCase& each : all_cases()) {
    (each.claims.contains("gives") ? firing : resting).insert(each.rule());
  }
  CHECK(firing == declared_rules());
  CHECK(resting == declared_rules());
}

TEST_CASE("the manual's tables list exactly the rules that exist") {
  const std::string page = read_file(SOURCE_DIR "/docs/simplify.md");
  CHECK(names_between(page, "\n| `", "` |") == declared_rules());
}

}  // namespace onnx_surgeon::test
