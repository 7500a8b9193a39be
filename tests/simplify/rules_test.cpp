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

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/interfaces/catch_interfaces_test_invoker.hpp>
#include <cctype>
#include <random>
#include <set>
#include <sstream>

#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/rewrite.h"
#include "simplify/cases.h"

namespace onnx_surgeon::test {

Model with_weights(std::string_view text, int opset) {
  Model model = parse(text, opset);
  Graph& graph = model.graph();
  std::minstd_rand random(text.size());
  for (const Value& input : graph.inputs()) {
    const std::string name = input.name();
    if (std::isupper(static_cast<unsigned char>(name.front())) == 0) continue;
    const Ints dims = input.type().sizes().value();
    std::size_t count = 1;
    for (const std::int64_t size : dims) count *= static_cast<std::size_t>(size);
    std::vector<double> values;
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_negative = name.front() != 'P' && (i == 0 || random() % 2 == 0);
      values.push_back((0.2 + static_cast<double>(random() % 700) / 1000) * (is_negative ? -1 : 1));
    }
    const Tensor weight = Tensor::of_doubles(input.dtype(), dims, values);
    input.replace_uses_with(Builder::at_start(graph).constant(weight, name + "_"));
    graph.remove_input(input);
  }
  const Inference facts(model);
  for (const Value& output : graph.outputs()) {
    if (!output.type().is_known()) output.set_type(facts.declarable_type(output));
  }
  return model;
}

std::string operators_of(const Model& model) {
  std::string text;
  for (const auto& [op_type, count] : op_counts(model)) {
    for (int i = 0; i < count; ++i) text += (text.empty() ? "" : " ") + op_type;
  }
  return text;
}

bool mentions(const Report& report, std::string_view text) {
  const auto holds = [&](const std::string& line) { return line.find(text) != std::string::npos; };
  return std::ranges::any_of(report.notes, holds) || std::ranges::any_of(report.warnings, holds);
}

namespace {

struct RuleCase {
  std::string title;
  std::string text{};
  std::map<std::string, std::string> claims{};

  std::string rule() const { return title.substr(0, title.find(':')); }
  std::string claim(const std::string& key, const std::string& fallback) const {
    return claims.contains(key) ? claims.at(key) : fallback;
  }
};

std::vector<RuleCase> all_cases() {
  const std::set<std::string> keys{"opset", "tolerance", "gives", "declines"};
  std::vector<RuleCase> cases;
  for (const auto& file : std::filesystem::directory_iterator(SOURCE_DIR "/tests/simplify/cases")) {
    std::istringstream lines(read_file(file.path()));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("== ")) {
        cases.push_back({line.substr(3)});
      } else if (line.starts_with('@')) {
        const std::size_t end = std::min(line.find(' '), line.size());
        const std::string key = line.substr(1, end - 1);
        if (!keys.contains(key)) throw std::invalid_argument("unknown claim: " + line);
        cases.back().claims[key] = line.substr(std::min(end + 1, line.size()));
      } else {
        cases.back().text += line + "\n";
      }
    }
  }
  return cases;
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

/// The word after each `opening` in `text`, if `closing` follows it.
std::set<std::string> names_between(const std::string& text, const std::string& opening,
                                    const std::string& closing) {
  std::set<std::string> names;
  for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    const auto end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at);
    if (end > at && text.compare(end, closing.size(), closing) == 0) {
      names.insert(text.substr(at, end - at));
    }
  }
  return names;
}

std::set<std::string> declared_rules() {
  const std::vector<std::string> names = simplify_rules();
  return {names.begin(), names.end()};
}

class RuleTest : public Catch::ITestInvoker {
 public:
  explicit RuleTest(RuleCase each) : case_(std::move(each)) {}
  void invoke() const override { check_case(case_); }

 private:
  RuleCase case_;
};

/// Each case is a test under its title, so `test_simplify 'fuse-gelu*'` runs those of one rule.
const bool are_registered = [] {
  for (const RuleCase& each : all_cases()) {
    const Catch::AutoReg registration(Catch::Detail::make_unique<RuleTest>(each),
                                      CATCH_INTERNAL_LINEINFO, "", {each.title, "[rule]"});
  }
  return true;
}();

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
