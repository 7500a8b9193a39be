// If, Loop and Scan.

#include <algorithm>
#include <limits>

#include "eval/elements.h"
#include "eval/interpreter.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

using Tensors = std::vector<Tensor>;

const Graph& body_of(Call& call, const char* name) {
  const Attribute* attribute = call.attribute(name);
  require(attribute != nullptr, "a body is missing");
  return *attribute->as<Graph*>();
}

bool is_true(const Tensor& condition) {
  require(condition.dtype() == DataType::boolean && condition.size() == 1,
          "the condition is not one boolean");
  return wholes(condition).front() != 0;
}

Results results_of(const Tensors& tensors) {
  Results results;
  results.tensors.assign(tensors.begin(), tensors.end());
  return results;
}

Tensors inputs_between(Call& call, std::size_t first, std::size_t last) {
  Tensors tensors;
  for (std::size_t i = first; i < last; ++i) tensors.push_back(call.input(i));
  return tensors;
}

/// Runs a body again and again: it carries some results into the next run, and collects the rest.
class Iteration {
 public:
  Iteration(Call& call, Tensors state)
      : call_(call), body_(body_of(call, "body")), interpreter_(call), state_(std::move(state)) {
    require(body_.outputs().size() >= state_.size(), "the body has too few outputs");
    collected_.resize(body_.outputs().size() - state_.size());
  }

  const Tensors& state() const { return state_; }
  std::size_t collected_count() const { return collected_.size(); }

  void run(const Tensors& inputs) {
    const Tensors outputs = interpreter_.run(body_, inputs);
    std::copy_n(outputs.begin(), state_.size(), state_.begin());
    for (std::size_t i = 0; i < collected_.size(); ++i) {
      collected_[i].push_back(outputs[state_.size() + i]);
      interpreter_.retain(footprint(collected_[i].back()));
    }
  }

  /// One collected output, stacked along a new axis.
  Tensor stacked(std::size_t output, std::int64_t axis, bool reversed) {
    Tensors pieces = std::move(collected_[output]);
    require(!pieces.empty(), "with no iterations a result's shape is unknown");
    if (reversed) std::reverse(pieces.begin(), pieces.end());
    const Ints dims = pieces.front().dims();
    const std::size_t at = axis_in(axis, dims.size() + 1);
    const Ints widened = joined(joined(part(dims, 0, at), {1}), part(dims, at, dims.size()));
    for (Tensor& piece : pieces) {
      require(piece.dims() == dims, "a collected result changes its shape");
      piece = piece.reshaped(widened);
    }
    return concatenated(call_, pieces, at);
  }

 private:
  Call& call_;
  const Graph& body_;
  Interpreter interpreter_;
  Tensors state_;
  std::vector<Tensors> collected_;
};

Results fold_if(Call& call) {
  const Graph& then_branch = body_of(call, "then_branch");
  const Graph& else_branch = body_of(call, "else_branch");
  return results_of(Interpreter(call).run(is_true(call.input(0)) ? then_branch : else_branch, {}));
}

Results fold_loop(Call& call) {
  const std::int64_t limit =
      call.has(0) ? call.single_int(0) : std::numeric_limits<std::int64_t>::max();
  Tensors state = inputs_between(call, 2, call.input_count());
  state.insert(state.begin(),
               call.has(1) ? call.input(1) : Tensor(DataType::boolean, {}, {std::byte{1}}));
  Iteration iteration(call, std::move(state));
  // ONNX Runtime gives the counter and the first condition the rank that the body declares.
  for (const std::size_t i : {0U, 1U}) {
    const std::vector<Value> formals = body_of(call, "body").inputs();
    const std::size_t rank = i == 0 ? 0 : iteration.state().front().rank();
    require(i < formals.size() && formals[i].type().rank().value_or(rank) == rank,
            "the body declares its counter or condition with another rank");
  }
  for (std::int64_t trip = 0; trip < limit; ++trip) {
    if (!is_true(iteration.state().front())) {
      require(call.has(1), "runtimes differ on a body's false condition where the Loop has none");
      break;
    }
    Tensors inputs = iteration.state();
    inputs.insert(inputs.begin(), Tensor::of<std::int64_t>({}, {trip}));
    iteration.run(inputs);
  }
  Results results = results_of({iteration.state().begin() + 1, iteration.state().end()});
  for (std::size_t i = 0; i < iteration.collected_count(); ++i) {
    results.add(iteration.stacked(i, 0, false));
  }
  return results;
}

Ints scan_attribute(Call& call, const char* name, std::size_t count) {
  Ints values = call.ints(name).value_or(Ints(count, 0));
  require(values.size() == count, "a list of axes or directions has the wrong length");
  return values;
}

Results fold_scan(Call& call) {
  const std::int64_t count = call.integer("num_scan_inputs");
  require(count > 0 && std::cmp_less_equal(count, call.input_count()), "num_scan_inputs is wrong");
  const std::size_t first = call.input_count() - count;
  const Tensors scanned = inputs_between(call, first, call.input_count());
  Ints axes = scan_attribute(call, "scan_input_axes", count);
  const Ints directions = scan_attribute(call, "scan_input_directions", count);
  for (std::int64_t i = 0; i < count; ++i) {
    axes[i] = static_cast<std::int64_t>(axis_in(axes[i], scanned[i].rank()));
    require(scanned[i].dims()[axes[i]] == scanned[0].dims()[axes[0]],
            "the sequences differ in length");
  }
  Iteration iteration(call, inputs_between(call, 0, first));
  const std::int64_t length = scanned[0].dims()[axes[0]];
  for (std::int64_t step = 0; step < length; ++step) {
    Tensors inputs = iteration.state();
    for (std::int64_t i = 0; i < count; ++i) {
      Ints dims = scanned[i].dims();
      dims.erase(dims.begin() + axes[i]);
      Call scratch = call.with_budget(footprint(scanned[i]));
      const std::int64_t index = directions[i] == 0 ? step : length - 1 - step;
      inputs.push_back(
          take_slices(scratch, scanned[i], axes[i], {index}).reshaped(std::move(dims)));
    }
    iteration.run(inputs);
  }
  const std::size_t outputs = iteration.collected_count();
  const Ints output_axes = scan_attribute(call, "scan_output_axes", outputs);
  const Ints output_directions = scan_attribute(call, "scan_output_directions", outputs);
  Results results = results_of(iteration.state());
  for (std::size_t i = 0; i < outputs; ++i) {
    results.add(iteration.stacked(i, output_axes[i], output_directions[i] != 0));
  }
  return results;
}

}  // namespace

void add_control_flow(Kernels& kernels) {
  kernels.add("If", {1}, fold_if);
  kernels.add("Loop", {1}, fold_loop);
  kernels.add("Scan", {9}, fold_scan);
}

}  // namespace onnx_surgeon::eval
