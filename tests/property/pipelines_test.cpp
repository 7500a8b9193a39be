// Random models go through random pipelines, and must still give the same results.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/runtime.h"
#include "sketch.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

/// Starting threads would take longer than running these models.
constexpr SessionOptions one_thread{.threads = 1, .trust_declared_shapes = true};

struct Case {
  std::uint64_t seed = 0;
  std::vector<std::uint64_t> motifs;
  std::vector<Step> steps;
};

struct Verdict {
  /// Whether the model as generated is valid, and runs at one size at least.
  bool counts = false;
  std::string fault;
  /// The passes that ran, as flags.
  std::string command;
};

Step random_step(Random& random) {
  if (random.percent(45)) return {"simplify"};
  if (random.percent(15)) return {"set-shapes"};
  return random.pick<Step>({{"simplify", {{"max-growth", "0"}}},
                            {"simplify", {{"freeze-initializers", "true"}}},
                            {"simplify", {{"skip", "remove-identity"}}},
                            {"fold-constants"},
                            {"cleanup"},
                            {"toposort"},
                            {"infer-shapes"},
                            {"inline"},
                            {"partition", {{"target", "bnns"}}},
                            {"target", {{"target", "tensorrt-rtx"}}},
                            {"target", {{"target", "tvm"}}},
                            {"target", {{"target", "onnxruntime-1.12"}}},
                            {"set-opset", {{"version", std::to_string(random.between(9, 13))}}},
                            {"set-opset", {{"version", std::to_string(random.between(13, 23))}}}});
}

Case random_case(std::uint64_t seed) {
  Random random(seed);
  Case made{random.next(), random_motifs(random), {}};
  for (auto count = random.between(0, 2); count > 0; --count) {
    made.steps.push_back(random_step(random));
  }
  made.steps.push_back(random.percent(60) ? Step{"simplify"} : random_step(random));
  if (random.percent(10))
    made.steps.push_back({"fp16", {{"keep-io", "true"}, {"no-measure", "true"}}});
  return made;
}

/// Fixes some of the model's dynamic dimensions, each to one size on every input that has it.
Step fixing_step(const Model& model, Random random) {
  std::map<std::string, Dim> sizes;
  Step step{"set-shapes"};
  for (const Value& input : model.graph().required_inputs()) {
    std::vector<std::string> words;
    for (const Dim& dim : *input.shape()) {
      const Dim size = random.percent(70) ? random.between(1, 6) : dim;
      words.push_back(
          to_string(dim.size() ? dim : sizes.emplace(dim.symbol(), size).first->second));
    }
    if (words.empty()) continue;
    step.settings.emplace_back("shape", fmt::format("{}={}", input.name(), fmt::join(words, ",")));
  }
  return step;
}

/// How the open sizes of the inputs are chosen.
enum class Sizes { by_name, each_its_own, some_empty };

// Defaults are overridden too, wherever the result still lets a caller do so.
NamedTensors random_inputs(const Model& result, Random& random, Sizes kind) {
  std::map<std::string, std::int64_t> sizes;
  NamedTensors inputs;
  for (const Value& input : result.graph().inputs()) {
    Ints dims;
    std::size_t count = 1;
    for (const Dim& dim : *input.shape()) {
      if (kind == Sizes::each_its_own) sizes.clear();
      const std::int64_t fresh =
          kind == Sizes::some_empty && random.percent(40) ? 0 : random.between(1, 6);
      const std::int64_t size = sizes.emplace(dim.symbol(), fresh).first->second;
      count *= dims.emplace_back(dim.size().value_or(size));
    }
    std::vector<double> values(count);
    for (double& value : values) value = random.real(-2, 2);
    inputs.emplace_back(input.name(), Tensor::of_doubles(input.dtype(), dims, values));
  }
  return inputs;
}

/// As a share of one plus an output's largest magnitude.
double tolerance_for(const Model& model) {
  return to_text(model).find("float16") == std::string::npos ? 3e-4 : 1e-2;
}

std::string difference(const Tensor& want, const Tensor& got, double share) {
  if (want.type() != got.type()) return to_string(got.type()) + ", not " + to_string(want.type());
  const auto a = want.to_doubles();
  const auto b = got.to_doubles();
  const double tolerance = share * (1 + want.largest_magnitude());
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && !(std::abs(a[i] - b[i]) <= tolerance)) {
      return fmt::format("{}, not {}, at element {}", b[i], a[i], i);
    }
  }
  return "";
}

void insist(bool holds, const std::string& fault) {
  if (!holds) throw std::runtime_error(fault);
}

void apply(const Step& step, Model& model) {
  const std::string before = to_bytes(model);
  try {
    registry().configure(step.pass, step.settings)(model);
  } catch (const Error& error) {
    // An older opset or a target cannot say everything, and not every size suits a model.
    const bool may_refuse =
        ((step.pass == "set-opset" || step.pass == "target") &&
         error.code() == ErrorCode::unsupported) ||
        (step.pass == "set-shapes" && error.code() == ErrorCode::shape_mismatch);
    if (!may_refuse) throw;
    insist(to_bytes(model) == before, "a pass that failed changed the model");
  }
  check(model);
  if (step != Step{"simplify"}) return;
  Model again = from_bytes(to_bytes(model));
  Pipeline({step}).run(again);
  if (to_bytes(again) == to_bytes(model) || structure_of(again) == structure_of(model)) return;
  throw std::runtime_error("a second simplify changes\n" + to_text(model) + "\ninto\n" +
                           to_text(again));
}

/// The result of `action`, unless the library or ONNX Runtime refuses.
template <class Action>
auto unless_refused(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The fp16 pass moves a random model's numbers by any amount, so there only the types must agree.
void compare(const NamedTensors& want, const NamedTensors& got, double tolerance, bool is_half) {
  insist(got.size() == want.size(), "the number of outputs changed");
  for (std::size_t i = 0; i < want.size(); ++i) {
    insist(got[i].first == want[i].first, "output " + want[i].first + " was renamed");
    insist(got[i].second.dtype() == want[i].second.dtype(), "an output's type changed");
    const std::string fault = is_half ? "" : difference(want[i].second, got[i].second, tolerance);
    insist(fault.empty(), fmt::format("output {} is {}", want[i].first, fault));
  }
}

bool never_runs(const Session& original, const Model& result) {
  Random random(0);
  for (int size = 0; size < 20; ++size) {
    if (unless_refused([&] { return original.run(random_inputs(result, random, Sizes::by_name)); }))
      return false;
  }
  return true;
}

/// ONNX Runtime crashes in these on an empty tensor.
bool has_fragile_layer(const Model& model) {
  const auto counts = op_counts(model);
  return std::ranges::any_of(std::array{"ConvTranspose", "GRU", "InstanceNormalization", "LSTM"},
                             [&](const char* op_type) { return counts.contains(op_type); });
}

std::string command_of(const Step& step) {
  std::string command = " --pass " + step.pass;
  for (const auto& [name, value] : step.settings) command += fmt::format(" --{}={}", name, value);
  return command;
}

Verdict judge(const Case& trial) {
  Model model = from_bytes(to_bytes(random_model(trial.seed, trial.motifs)));
  const auto original = unless_refused([&] {
    check(model);
    return Session(model, one_thread);
  });
  Verdict verdict;
  if (!original) return verdict;
  NamedTensors inputs;
  const double tolerance = tolerance_for(model);
  const bool crashes_on_empty = has_fragile_layer(model);
  try {
    Random random(trial.seed);
    bool is_half = false;
    for (const Step& step : trial.steps) {
      const Step filled = step.pass == "set-shapes" ? fixing_step(model, random) : step;
      verdict.command += command_of(filled);
      apply(filled, model);
      is_half = step.pass == "fp16";
    }
    std::optional<Session> result;
    for (const Sizes kind : {Sizes::by_name, Sizes::each_its_own, Sizes::some_empty}) {
      if (kind == Sizes::some_empty && crashes_on_empty) continue;
      inputs = random_inputs(model, random, kind);
      const auto want = unless_refused([&] { return original->run(inputs); });
      if (!want) continue;
      if (!result) result.emplace(model, one_thread);
      compare(*want, result->run(inputs), tolerance, is_half);
      verdict.counts = true;
    }
  } catch (const std::exception& error) {
    verdict.fault = error.what();
    // Folding can bring to the checker's notice that a model never ran.
    if (verdict.fault.starts_with("[ShapeInferenceError]") && never_runs(*original, model))
      return {};
    for (const auto& [name, tensor] : inputs)
      verdict.fault += "; " + name + to_string(tensor.dims());
    if (!inputs.empty()) verdict.fault += "\nthe result is\n" + to_text(model);
  }
  return verdict;
}

template <class Item>
void drop_while_it_fails(Case& trial, std::vector<Item> Case::* list) {
  for (auto i = std::ssize(trial.*list) - 1; i >= 0; --i) {
    Case smaller = trial;
    (smaller.*list).erase((smaller.*list).begin() + i);
    if (!judge(smaller).fault.empty()) trial = smaller;
  }
}

std::string shrunk_account(Case trial) {
  drop_while_it_fails(trial, &Case::motifs);
  drop_while_it_fails(trial, &Case::steps);
  const Verdict verdict = judge(trial);
  return fmt::format("{}\non\n{}\n{}", verdict.command,
                     to_text(random_model(trial.seed, trial.motifs)), verdict.fault);
}

}  // namespace

TEST_CASE("random pipelines keep the results of random models") {
  std::size_t tried = 0;
  std::size_t counted = 0;
  for (const std::uint64_t seed : seeds(400)) {
    INFO("PROPERTY_SEED=" << seed << " PROPERTY_CASES=1");
    const Case trial = random_case(seed);
    const Verdict verdict = judge(trial);
    if (!verdict.fault.empty()) FAIL_CHECK(shrunk_account(trial));
    ++tried;
    counted += verdict.counts || !verdict.fault.empty() ? 1 : 0;
  }
  fmt::print("{} of {} random models ran and were compared\n", counted, tried);
  CHECK(counted >= tried * 9 / 10);
}

}  // namespace onnx_surgeon::test
