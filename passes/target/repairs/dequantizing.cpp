// Integer operators become float ones. Each reads the reals from before they were quantised, and
// whatever only moved the integers in between is copied to move those reals. Rounding goes, but
// saturation stays as a Clip: quantisers fold Relu and Relu6 into it. Weights keep their rounding.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "families.h"
#include "float_forms.h"

namespace onnx_surgeon::repairs {
namespace {

/// How many nodes that move integers are looked through at once.
constexpr int most_integer_moves = 256;

/// Whether dequantising before the node gives what dequantising after it does.
bool commutes_with_dequantizing(const Node& node) {
  if (node.is("MaxPool")) return !node.output(1);
  if (node.is("Pad"))
    return node.input(2) || node.string_attribute("mode", "constant") != "constant";
  if (node.is("Resize")) {
    return node.string_attribute("mode", "nearest") != "cubic" &&
           node.string_attribute("coordinate_transformation_mode", "") != "tf_crop_and_resize";
  }
  return node.is({"Max", "Min"}) || (node.is_standard() && has_trait(node, Trait::moves_data));
}

/// The nodes that read these integers, directly or after moves; the moves are not among them.
std::vector<Node> final_readers(const Node& source) {
  std::vector<Node> readers;
  std::unordered_set<Node> seen;
  int moves = 0;
  for (std::vector<Value> pending = source.outputs(); !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (!value) continue;
    for (const auto& [reader, index] : value.uses()) {
      if (input_role(reader, index) != InputRole::data || !seen.insert(reader).second) continue;
      if (!commutes_with_dequantizing(reader)) {
        readers.push_back(reader);
      } else if (++moves <= most_integer_moves) {
        std::ranges::copy(reader.outputs(), std::back_inserter(pending));
      }
    }
  }
  std::ranges::sort(readers, {}, &Node::id);
  return readers;
}

/// Whether reals can stand for what a QuantizeLinear gives.
bool is_traceable(const Node& quantize, const Inference& facts) {
  return is_either(quantize, "QuantizeLinear") && is_integer(quantized_type(quantize, facts)) &&
         Quantization::of(quantize).is_fixed(facts);
}

/// Rewrites integer operators within one patch, sharing the copies that they need.
class Dequantizer {
 public:
  explicit Dequantizer(Patch& patch) : patch_(patch), facts_(patch.facts()) {}

  /// Whether the operand's reals can be had without its integers.
  bool is_at_hand(const Operand& operand) const {
    int moves = 0;
    return !operand.quantization || can_trace(operand.value, *operand.quantization, moves);
  }

  /// The float result of `form`, built before its last node.
  Value write(const FloatForm& form) {
    QuantizationWriter writer(form.last, facts_);
    std::vector<Value> inputs;
    for (const Operand& operand : form.operands) {
      inputs.push_back(real_operand(operand, form.dtype, writer));
      if (operand.factor) inputs.back() = writer.op("Mul", {inputs.back(), operand.factor});
    }
    if (form.op_type.empty()) return inputs.front();
    Builder& build = writer.builder();
    if (form.channels_last) inputs.front() = channels_moved(inputs.front(), true, build);
    Value result = build
                       .node({.op_type = form.op_type,
                              .inputs = inputs,
                              .attributes = form.attributes,
                              .name = form.result ? form.last.name() : ""})
                       .output();
    if (form.channels_last) result = channels_moved(result, false, build);
    if (form.factor) result = build.op("Mul", {result, form.factor});
    if (form.bias) result = build.op("Add", {result, form.bias});
    if (form.result) become_quantize(form, result, writer);
    return result;
  }

  Outcome replace(const FloatForm& form) {
    const Value result = write(form);
    return form.result ? edited : patch_.replace(form.last, result);
  }

  /// Whatever only asks for the shape of some integers must not keep them alive.
  void redirect_shape_readers() const {
    for (const auto& [integers, twin] : twins_) {
      for (const Use& use : integers.uses()) {
        if (use.node.is({"Shape", "Size"})) use.node.set_input(0, twin.reals);
      }
    }
  }

 private:
  struct Twin {
    Value reals;
    Quantization quantization;
    DataType dtype;
  };

  bool can_trace(Value integers, const Quantization& quantization, int& moves) const {
    if (facts_.constant(integers)) return true;
    const auto source = integers.producer();
    if (!source) return false;
    if (source->is("DynamicQuantizeLinear")) {
      return integers == source->output() && quantization.scale &&
             quantization.scale == source->output(1) &&
             quantization.zero_point == source->output(2);
    }
    if (is_traceable(*source, facts_))
      return Quantization::of(*source).equals(quantization, facts_);
    if (++moves > most_integer_moves) return false;
    const bool keeps_order = !quantization.scale || !facts_.constant(quantization.scale) ||
                             quantization.is_fixed(facts_);
    return commutes_with_dequantizing(*source) && quantization.is_per_tensor(facts_) &&
           keeps_order && std::ranges::all_of(data_inputs(*source), [&](Value input) {
             return can_trace(input, quantization, moves);
           });
  }

  /// `can_trace` holds. `reader` builds just before the node that needs the result.
  Value traced(Value integers, const Quantization& quantization, DataType dtype,
               QuantizationWriter& reader) {
    const auto source = integers.producer();
    const bool is_quantized_here = source && is_traceable(*source, facts_);
    if (facts_.constant(integers))
      return reader.cast(reader.dequantized(integers, quantization), dtype);
    const auto known = twins_.find(integers);
    if (known != twins_.end() && known->second.dtype == dtype &&
        known->second.quantization.equals(quantization, facts_)) {
      return known->second.reals;
    }
    QuantizationWriter writer(*source, facts_);
    std::vector<Value> reals;
    if (source->is("DynamicQuantizeLinear")) {
      reals = {writer.cast(source->input(0), dtype)};
    } else if (is_quantized_here && facts_.constant(source->input(0))) {
      const Value rounded = writer.quantized(*source);
      reals = {writer.cast(writer.dequantized(rounded, Quantization::of(*source)), dtype)};
    } else if (is_quantized_here) {
      reals = {writer.saturated(*source, dtype)};
    } else {
      std::vector<Value> inputs = source->inputs();
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i] && input_role(*source, i) == InputRole::data)
          inputs[i] = traced(inputs[i], quantization, dtype, writer);
      }
      reals = with_inputs(writer.builder(), *source, inputs).outputs();
    }
    for (std::size_t i = 0; i < reals.size(); ++i) {
      if (source->output(i)) twins_[source->output(i)] = {reals[i], quantization, dtype};
    }
    return twins_.at(integers).reals;
  }

  Value real_operand(const Operand& operand, DataType dtype, QuantizationWriter& writer) {
    if (!operand.quantization) return operand.value;
    const Quantization& quantization = *operand.quantization;
    if (is_at_hand(operand)) return traced(operand.value, quantization, dtype, writer);
    if (!quantization.is_per_tensor(facts_) || facts_.dtype(quantization.scale) != dtype)
      return writer.cast(writer.dequantized(operand.value, quantization), dtype);
    std::vector<Value> inputs{operand.value, quantization.scale};
    if (quantization.zero_point) inputs.push_back(quantization.zero_point);
    return writer.builder().op("DequantizeLinear", inputs);
  }

  Value channels_moved(Value image, bool to_front, Builder& build) const {
    const auto rank = facts_.type(image).rank();
    if (!(rank >= 3U)) throw Error(ErrorCode::unsupported, "the rank of its image is not known");
    Ints perm = counting(*rank);
    std::rotate(perm.begin() + 1, to_front ? perm.end() - 1 : perm.begin() + 2, perm.end());
    return build.op("Transpose", {image}, {{"perm", perm}});
  }

  /// The node itself quantises the result. A new one would count as a repair of a repair, and a
  /// network is a long chain of these.
  void become_quantize(const FloatForm& form, Value reals, QuantizationWriter& writer) const {
    const Quantization& quantization = *form.result;
    Value zero_point = quantization.zero_point;
    if (!zero_point)
      zero_point = writer.builder().scalar(0, facts_.dtype(form.operands.back().value));
    const Value scale = writer.cast(quantization.scale, DataType::float32);
    const auto as_scalar = [&](Value one) {
      return facts_.constant(one) ? writer.lined_up(one, quantization, reals) : one;
    };
    form.last.set_inputs({reals, as_scalar(scale), as_scalar(zero_point)});
    for (const Attribute& attribute : Attributes(form.last.attributes()))
      form.last.remove_attribute(attribute.name());
    form.last.set_operator("QuantizeLinear");
  }

  Patch& patch_;
  const Inference& facts_;
  std::unordered_map<Value, Twin> twins_;
};

Outcome dequantize_operator(const Node& node, Patch& patch) {
  const auto form = float_form_of(node, patch.facts());
  if (!form) return no_match;
  Dequantizer dequantizer(patch);
  if (form->op_type.empty() && !dequantizer.is_at_hand(form->operands.front())) return no_match;
  const Outcome outcome = dequantizer.replace(*form);
  dequantizer.redirect_shape_readers();
  return outcome;
}

/// On a node that makes or moves integers. A reader with an operand that is still to be
/// dequantised waits for that one's turn.
Outcome dequantize_readers(const Node& node, Patch& patch) {
  if (!is_either(node, "QuantizeLinear") && !node.is("DynamicQuantizeLinear") &&
      !(commutes_with_dequantizing(node) && is_integer(patch.facts().dtype(node.output())) &&
        bit_width(patch.facts().dtype(node.output())) <= 16)) {
    return no_match;
  }
  Dequantizer dequantizer(patch);
  const auto is_at_hand = [&](const Operand& operand) { return dequantizer.is_at_hand(operand); };
  Outcome outcome = no_match;
  for (const Node& reader : final_readers(node)) {
    const auto form = float_form_of(reader, patch.facts());
    if (!form || !std::ranges::all_of(form->operands, is_at_hand)) continue;
    if (dequantizer.replace(*form).applied) outcome = edited;
  }
  dequantizer.redirect_shape_readers();
  return outcome;
}

/// Whether a reader will still come for the reals from before this QuantizeLinear.
bool awaits_readers(const Node& quantize, const Inference& facts) {
  if (!is_traceable(quantize, facts)) return false;
  const auto has_its_scale = [&](const Operand& operand) {
    return operand.quantization && operand.quantization->equals(Quantization::of(quantize), facts);
  };
  return std::ranges::any_of(final_readers(quantize), [&](const Node& reader) {
    const auto form = float_form_of(reader, facts);
    return form && std::ranges::any_of(form->operands, has_its_scale);
  });
}

/// Where the integers themselves are needed, as at the model's edge.
Outcome quantize_by_arithmetic(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  QuantizationWriter writer(node, facts);
  if (node.is({"MatMulInteger", "ConvInteger"})) {
    const Value sums = Dequantizer(patch).write(unscaled_form_of(node));
    // Some ways to convolve are off by a little, even on whole numbers.
    QuantizationWriter after(node, facts);
    return patch.replace(node, after.cast(after.rounded(sums), DataType::int32));
  }
  if (is_either(node, "DequantizeLinear")) {
    const auto form = float_form_of(node, facts);
    if (!form) return decline("the type of its scale is not known");
    const Value reals = writer.dequantized(node.input(0), Quantization::of(node));
    return patch.replace(node, writer.cast(reals, form->dtype));
  }
  const DataType dtype = quantized_type(node, facts);
  if (!is_integer(dtype)) return decline("it does not give integers");
  if (awaits_readers(node, facts)) return decline("what reads it also reads other integers");
  return patch.replace(node, writer.cast(writer.quantized(node), dtype));
}

}  // namespace

void add_dequantizing(Repairs& repairs) {
  const std::string summary = "compute in float, with float weights";
  repairs.push_back({{"dequantize", integer_operators(), dequantize_operator}, summary, true});
  repairs.push_back({{"dequantize-readers", {}, dequantize_readers}, summary, true});
  repairs.push_back({{"quantize-by-arithmetic",
                      {"QuantizeLinear", "DequantizeLinear", "com.microsoft::QuantizeLinear",
                       "com.microsoft::DequantizeLinear", "MatMulInteger", "ConvInteger"},
                      quantize_by_arithmetic},
                     "write it in float arithmetic between Casts",
                     true});
}

}  // namespace onnx_surgeon::repairs
