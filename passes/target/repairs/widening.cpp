// Computing in a type that holds every number of the node's own, between Casts.

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

/// The bits of the whole numbers that the type holds, whatever their sign.
std::size_t exact_bits(DataType wide) {
  return wide == DataType::float32 ? 24 : bit_width(wide) - 1;
}

bool fits_in(DataType narrow, DataType wide) {
  if (narrow == DataType::boolean) return true;
  return is_integer(narrow) && bit_width(narrow) >= 8 && bit_width(narrow) < exact_bits(wide);
}

/// Whether each number of the first result is one from a data input, or 0.
bool picks_numbers(const Node& node) {
  if (!node.is_standard() || node.is("ConstantOfShape")) return false;
  if (node.is("Resize")) {
    return node.string_attribute("mode", "nearest") == "nearest" &&
           node.string_attribute("coordinate_transformation_mode", "") != "tf_crop_and_resize";
  }
  if (has_trait(node, Trait::scatters)) return node.string_attribute("reduction", "none") == "none";
  return has_trait(node, Trait::moves_data | Trait::fills) ||
         node.is({"Max", "Min", "MaxPool", "Clip", "Relu", "TopK", "Unique"});
}

bool may_wrap_around(const Node& node) { return node.is({"Add", "Sub", "Mul", "Neg", "Abs"}); }

bool is_exact_in(const Node& node, DataType narrow, DataType wide) {
  if (may_wrap_around(node))
    return (node.is("Mul") ? 2 * bit_width(narrow) : bit_width(narrow) + 2) <= exact_bits(wide);
  if (node.is({"Div", "Mod", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}))
    return is_integer(wide) && is_integer(narrow);
  return picks_numbers(node) ||
         node.is({"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "ArgMax", "ArgMin",
                  "ReduceMax", "ReduceMin", "NonZero", "Sign"});
}

/// Whether the opset lets the node take `wide` in place of each of these inputs.
bool takes_type(const Node& node, const std::vector<std::size_t>& inputs, DataType wide) {
  const Signature* signature = find_signature(node.op_type(), node.opset());
  return signature && !inputs.empty() && std::ranges::all_of(inputs, [&](std::size_t index) {
           const FormalParameter* parameter = signature->inputs.at(index);
           return parameter && parameter->accepts(Type(wide));
         });
}

/// Tells from a few nodes back what numbers a value is certain to hold.
class NumberProof {
 public:
  NumberProof(DataType narrow, const Inference& facts) : narrow_(narrow), facts_(facts) {}

  /// Only those of the narrow type.
  bool holds_narrow(Value value) { return holds(value, true) && holds(value, false); }

 private:
  /// Whole numbers, or else numbers within the narrow type's range.
  bool holds(Value value, bool whole) {
    constexpr int most_steps = 128;
    if (const auto known = facts_.constant(value)) {
      const IntegerRange range(narrow_);
      return known->is_plain() && std::ranges::all_of(known->to_doubles(), [&](double number) {
               return whole ? number == std::floor(number)
                            : number >= range.lowest && number <= range.highest;
             });
    }
    if (whole && is_integer(facts_.dtype(value))) return true;
    const auto source = value.producer();
    if (!source || ++steps_ > most_steps) return false;
    const auto also = [&](Value input) { return input && holds(input, whole); };
    if (source->is("Cast")) return facts_.dtype(source->input(0)) == narrow_;
    if (source->is({"Round", "Floor"})) return whole || also(source->input(0));
    if (source->is("Clip") && !whole) return also(source->input(1)) && also(source->input(2));
    const bool passes_on = picks_numbers(*source) || (whole && source->is("Add"));
    // Before opset 11, Clip and Pad have numbers in their attributes.
    if (source->is({"Clip", "Pad"}) && source->opset() < 11) return false;
    return passes_on && (value == source->output() || source->is("Split")) &&
           std::ranges::all_of(data_inputs(*source), also);
  }

  DataType narrow_;
  const Inference& facts_;
  int steps_ = 0;
};

/// Moves nodes from one integer type, or bool, to a wider type.
class Widener {
 public:
  Widener(Patch& patch, DataType narrow, DataType wide)
      : patch_(patch), facts_(patch.facts()), narrow_(narrow), wide_(wide) {}

  /// Builds the node's wide copy, if there is an exact one.
  bool widen(const Node& node) {
    const std::vector<std::size_t> indices = narrow_inputs(node);
    if (!is_exact_in(node, narrow_, wide_) || !takes_type(node, indices, wide_)) return false;
    Builder build = Builder::before(node);
    std::vector<Value> inputs = node.inputs();
    for (const std::size_t index : indices) inputs[index] = widened(inputs[index], build);
    const Node copy = with_inputs(build, node, inputs);
    for (std::size_t index = 0; index < node.output_count(); ++index) {
      if (node.output(index)) copies_[node.output(index)] = copy.output(index);
    }
    if (node.output()) copies_[node.output()] = in_narrow_range(node, copy.output(), build);
    nodes_.push_back(node);
    done_.insert(node.id());
    return true;
  }

  /// The same for all that follows from it in its graph, as far as that goes.
  void widen_readers(const Node& first) {
    const auto precedes = [](const Node& a, const Node& b) { return a != b && a.precedes(b); };
    std::set<Node, decltype(precedes)> pending({first}, precedes);
    while (!pending.empty()) {
      const Node node = pending.extract(pending.begin()).value();
      if (node != first && !widen(node)) continue;
      for (const Value output : node.outputs()) {
        if (!is_widened(output)) continue;
        for (const Use& use : output.uses()) {
          if (&use.node.graph() == &first.graph()) pending.insert(use.node);
        }
      }
    }
  }

  /// Casts back what is still needed in the narrow type.
  Outcome finish() {
    for (const Node& node : nodes_) {
      bool is_needed = false;
      for (const Value output : node.outputs()) is_needed = !serve_readers(output) || is_needed;
      if (!is_needed) continue;
      Builder build = Builder::before(node);
      std::vector<Value> results;
      for (const Value output : node.outputs()) {
        results.push_back(output ? copies_.at(output) : Value());
        if (is_widened(output))
          results.back() = build.op("Cast", {results.back()}, {{"to", narrow_}});
      }
      patch_.replace(node, results);
    }
    return edited;
  }

 private:
  std::vector<std::size_t> narrow_inputs(const Node& node) const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < node.input_count(); ++index) {
      if (!node.input(index) || input_role(node, index) != InputRole::data) continue;
      if (facts_.dtype(node.input(index)) != narrow_) return {};
      indices.push_back(index);
    }
    return indices;
  }

  bool is_widened(Value output) const {
    return output && facts_.dtype(output) == narrow_ && facts_.dtype(copies_.at(output)) == wide_;
  }

  Value widened(Value value, Builder& build) const {
    if (const auto copy = copies_.find(value); copy != copies_.end()) return copy->second;
    if (const auto known = value.constant())
      return build.constant(known->cast(wide_), value.name());
    if (const Value source = before_lossless_cast(value, wide_, facts_)) return source;
    return build.op("Cast", {value}, {{"to", wide_}});
  }

  /// Runtimes differ on a Cast of numbers that are out of range, so none is left to it.
  Value in_narrow_range(const Node& node, Value result, Builder& build) const {
    const IntegerRange range(narrow_);
    const auto number = [&](double value) { return build.scalar(value, wide_); };
    if (node.is({"ReduceMax", "ReduceMin"})) {
      // Over no elements, the result is the end of the type's range.
      const auto& shape = facts_.shape(node.input(0));
      const auto may_vanish = [&](const Dim& size) { return facts_.may_vanish(size); };
      if (shape && std::ranges::none_of(*shape, may_vanish)) return result;
      return node.is("ReduceMax") ? build.op("Max", {result, number(range.lowest)})
                                  : build.op("Min", {result, number(range.highest)});
    }
    if (!may_wrap_around(node)) return result;
    const Value period = number(range.highest - range.lowest + 1);
    const Value above =
        range.lowest == 0 ? result : build.op("Sub", {result, number(range.lowest)});
    if (is_floating(wide_)) {
      const Value turns = build.op("Floor", {build.op("Div", {above, period})});
      return build.op("Sub", {result, build.op("Mul", {turns, period})});
    }
    const Value rest = build.op("Mod", {above, period});
    return range.lowest == 0 ? rest : build.op("Add", {rest, number(range.lowest)});
  }

  /// Gives the wide copy to the readers that do as well with it. Returns whether that was all.
  bool serve_readers(Value output) {
    if (!output || output.use_count() == 0) return true;
    if (!is_widened(output)) return false;
    const Value copy = copies_.at(output);
    bool are_all_served = !output.is_output();
    for (const Use& use : output.uses()) {
      const DataType to =
          use.node.is("Cast") ? facts_.dtype(use.node.output()) : DataType::undefined;
      if (to == wide_) {
        patch_.replace(use.node, copy);
      } else if (is_floating(to) || to == DataType::int64 || use.node.is({"Shape", "Size"})) {
        use.node.set_input(0, copy);
      } else if (!done_.contains(use.node.id()) ||
                 input_role(use.node, use.index) != InputRole::data) {
        are_all_served = false;
      }
    }
    return are_all_served;
  }

  Patch& patch_;
  const Inference& facts_;
  DataType narrow_;
  DataType wide_;
  std::vector<Node> nodes_;
  std::set<std::size_t> done_;
  std::unordered_map<Value, Value> copies_;
};

Outcome widen_integers(const Node& node, Patch& patch, DataType wide, bool with_readers) {
  const std::vector<Value> data = data_inputs(node);
  const DataType narrow = data.empty() ? DataType::undefined : patch.facts().dtype(data.front());
  if (!node.is_standard() || !fits_in(narrow, wide)) return no_match;
  Widener widener(patch, narrow, wide);
  if (!widener.widen(node)) return no_match;
  if (with_readers) widener.widen_readers(node);
  return widener.finish();
}

/// ONNX leaves open how precisely an operator computes within, so this is a way to run it.
Outcome widen_half(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  if (!node.is_standard() || !node.subgraphs().empty() || node.is("BitCast") ||
      has_trait(node, Trait::casts | Trait::quantizes | Trait::quantized)) {
    return no_match;
  }
  std::vector<Value> inputs = node.inputs();
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Type& type = facts.type(inputs[index]);
    if (!type.is_tensor() || !is_floating(type.dtype()) || bit_width(type.dtype()) != 16) continue;
    indices.push_back(index);
    const auto known = inputs[index].constant();
    inputs[index] = known ? patch.constant(known->cast(DataType::float32), inputs[index].name())
                          : patch.op("Cast", {inputs[index]}, {{"to", DataType::float32}});
  }
  if (!takes_type(node, indices, DataType::float32)) return no_match;
  const Node copy = with_inputs(patch, node, inputs);
  std::vector<Value> results = copy.outputs();
  results.resize(node.output_count());
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!node.output(index)) continue;
    const Type& type = facts.type(node.output(index));
    if (!type.is_tensor() || type.dtype() == DataType::undefined) return no_match;
    if (facts.dtype(results[index]) != type.dtype())
      results[index] = patch.op("Cast", {results[index]}, {{"to", type.dtype()}});
  }
  return patch.replace(node, results);
}

}  // namespace

Value before_lossless_cast(Value value, DataType wide, const Inference& facts) {
  const auto cast = value.producer_if("Cast");
  const DataType narrow = facts.dtype(value);
  const bool is_lossless = cast && facts.dtype(cast->input(0)) == wide && fits_in(narrow, wide) &&
                           NumberProof(narrow, facts).holds_narrow(cast->input(0));
  return is_lossless ? cast->input(0) : Value();
}

void add_widening(Repairs& repairs) {
  const auto add = [&](std::string name, decltype(Rule::apply) apply, std::string summary) {
    repairs.push_back({.rule = {.name = std::move(name), .apply = std::move(apply)},
                       .summary = std::move(summary),
                       .must_suffice = true});
  };
  const auto widening = [](DataType wide, bool with_readers) {
    return [=](const Node& node, Patch& patch) {
      return widen_integers(node, patch, wide, with_readers);
    };
  };
  for (const DataType wide : {DataType::int32, DataType::int64, DataType::float32}) {
    add("widen-to-" + to_string(wide), widening(wide, false),
        "compute it in " + to_string(wide) + ", between Casts");
  }
  add("cast-first", widening(DataType::float32, true),
      "cast to float32 before it and the nodes that follow");
  add("widen-half", widen_half, "compute it in float32, between Casts");
}

}  // namespace onnx_surgeon::repairs
