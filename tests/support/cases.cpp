#include "support/cases.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/interfaces/catch_interfaces_test_invoker.hpp>
#include <cctype>
#include <random>
#include <sstream>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::test {
namespace {

class CaseInvoker : public Catch::ITestInvoker {
 public:
  CaseInvoker(RuleCase each, void (*check)(const RuleCase&))
      : case_(std::move(each)), check_(check) {}
  void invoke() const override { check_(case_); }

 private:
  RuleCase case_;
  void (*check_)(const RuleCase&);
};

}  // namespace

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

std::vector<RuleCase> read_cases(const std::filesystem::path& folder,
                                 const std::set<std::string>& keys) {
  std::vector<RuleCase> cases;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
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

void register_cases(const std::vector<RuleCase>& cases, void (*check)(const RuleCase&)) {
  for (const RuleCase& each : cases) {
    const Catch::AutoReg registration(Catch::Detail::make_unique<CaseInvoker>(each, check),
                                      CATCH_INTERNAL_LINEINFO, "", {each.title, "[rule]"});
  }
}

std::set<std::string> names_between(const std::string& text, const std::string& opening,
                                    const std::string& closing) {
  std::set<std::string> names;
  for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    const auto end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-", at);
    if (end > at && text.compare(end, closing.size(), closing) == 0) {
      names.insert(text.substr(at, end - at));
    }
  }
  return names;
}

}  // namespace onnx_surgeon::test
