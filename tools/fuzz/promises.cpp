// What every pass promises.

#include <algorithm>

#include "fuzz.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/passes/target.h"
#include "onnx_surgeon/samples.h"

namespace onnx_surgeon::fuzz {
namespace {

/// Whether it has its declared rank, and a size at which ONNX's own inference does not overflow.
bool is_plausible(const Value& value, const Inference& facts) {
  if (!value || !facts.shape(value)) return true;
  const Shape& shape = *facts.shape(value);
  return value.type().rank().value_or(shape.size()) == shape.size() && has_at_most(shape, 1 << 24);
}

bool is_plausible(const Model& model) {
  const Inference facts(model);
  const auto fits = [&](const Value& value) { return is_plausible(value, facts); };
  const auto may_run = [&](const Node& node) {
    return !facts.fault(node) && std::ranges::all_of(node.inputs(), fits) &&
           std::ranges::all_of(node.outputs(), fits);
  };
  return std::ranges::all_of(model.graphs(), [&](const Graph* graph) {
    return graph->function() || std::ranges::all_of(graph->nodes(), may_run);
  });
}

/// ONNX's checker overlooks many faults until a pass brings them to light.
bool runs_or_lacks_a_kernel(const Model& model) {
  try {
    run(model, sample_inputs(model, {.side = 4, .length = 4}));
    return true;
  } catch (const Error& error) {
    return error.code() != ErrorCode::runtime_failure ||
           error.message().find("Could not find an implementation") != std::string::npos;
  }
}

}  // namespace

bool has_at_most(const Shape& shape, double elements) {
  for (const Dim& dim : shape)
    elements /= std::max(1.0, static_cast<double>(dim.size().value_or(1)));
  return elements >= 1;
}

void require_round_trip(const Model& model) {
  const std::string saved = to_bytes(model);
  std::string again;
  require(accepts([&] { again = to_bytes(from_bytes(saved)); }), "what is saved loads");
  require(again == saved, "a second save gives the same bytes");
}

void require_still_valid(const std::string& name, const Model& original, const Model& result) {
  if (!is_plausible(original)) return;
  try {
    check(result);
  } catch (const Error& error) {
    const bool was_valid = accepts([&] { check(original); }) && runs_or_lacks_a_kernel(original);
    require(!was_valid, name + " keeps a model valid: " + error.message());
  }
}

bool require_clean_edit(const std::string& name, Model& model, const std::function<void()>& edit) {
  const std::string before = to_bytes(model);
  if (!accepts(edit)) {
    require(to_bytes(model) == before, name + " changes nothing when it fails");
    return false;
  }
  if (to_bytes(model) == before) return true;
  require_round_trip(model);
  require_still_valid(name, from_bytes(before), model);
  return true;
}

bool require_clean_pass(const Step& step, Model& model) {
  const Pipeline pipeline({step});
  return require_clean_edit(step.pass, model, [&] { pipeline.run(model); });
}

void require_clean_mending(const std::filesystem::path& target, Model& model) {
  const std::string before = to_bytes(model);
  require_clean_pass({"target", {{"target", target}, {"dequantize", "true"}}}, model);
  if (to_bytes(model) == before) return;
  const std::vector<Objection> left = check_target(model, load_target(target)).objections;
  if (!left.empty()) require(false, "a mended model draws no objection: " + left.front().cause);
}

}  // namespace onnx_surgeon::fuzz
