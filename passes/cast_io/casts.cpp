#include "casts.h"

#include <algorithm>

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::casting {
namespace {

/// How many nodes that only move data an input's new type is carried through.
constexpr int max_moves = 16;

bool is_signed(DataType dtype) {
  using enum DataType;
  return dtype == int8 || dtype == int16 || dtype == int32 || dtype == int64 || is_floating(dtype);
}

/// The binary digits that the type holds exactly.
std::size_t digits_of(DataType dtype) {
  switch (dtype) {
    case DataType::boolean:
      return 1;
    case DataType::bfloat16:
      return 8;
    case DataType::float16:
      return 11;
    case DataType::float32:
      return 24;
    case DataType::float64:
      return 53;
    default:
      return bit_width(dtype) - (is_signed(dtype) ? 1 : 0);
  }
}

DataType target_of(const Node& cast) { return static_cast<DataType>(cast.int_attribute("to", 0)); }

/// An input's change from one element type to another, as its readers see it.
struct Change {
  DataType old;
  DataType now;

  bool is_allowed(const Use& use) const {
    const Signature* signature =
        use.node.is_standard() ? find_signature(use.node.op_type(), use.node.opset()) : nullptr;
    const FormalParameter* parameter = signature ? signature->inputs.at(use.index) : nullptr;
    return parameter && parameter->accepts(Type(now));
  }

  /// Between integers a Cast wraps around and from a float it need not, and text spells the type.
  bool is_absorbed_by(const Node& cast) const {
    const DataType target = target_of(cast);
    return is_plain(target) &&
           (target == now || holds_all(old, now) || are_akin(old, now) || is_floating(target));
  }

  /// Runtimes reshape any type, and have their other kernels for the common ones.
  bool is_moved_by(const Use& use) const {
    const bool is_common =
        now == DataType::int32 || now == DataType::int64 || now == DataType::float32;
    return use.index == 0 && only_moves_first_input(use.node) &&
           (is_common || has_trait(use.node, Trait::reshapes));
  }

  /// Whether the reader, and whatever it hands the elements on to, does without the old type.
  bool suits(const Use& use, int moves = 0) const {
    const Node& node = use.node;
    if (!is_allowed(use)) return false;
    if (node.is({"Shape", "Size"})) return true;
    if (node.is("Cast")) return is_absorbed_by(node);
    if (input_role(node, use.index) == InputRole::selector)
      return has_trait(node, Trait::gathers | Trait::scatters);
    if (moves == max_moves || !is_moved_by(use)) return false;
    return std::ranges::all_of(node.outputs(), [&](Value moved) {
      const auto goes_on = [&](const Use& next) { return suits(next, moves + 1); };
      return !moved || (!moved.is_output() && std::ranges::all_of(moved.uses(), goes_on));
    });
  }

  /// For a reader that it `suits`.
  void adapt(const Use& use) const {
    const Node& node = use.node;
    if (node.is("Cast")) {
      if (target_of(node) == now) bypass_node(node);
    } else if (is_moved_by(use)) {
      for (const Value moved : node.outputs()) {
        if (!moved) continue;
        if (moved.type().is_tensor()) moved.set_type(moved.type().with_dtype(now));
        for (const Use& next : moved.uses()) adapt(next);
      }
    }
  }
};

}  // namespace

bool is_plain(DataType dtype) {
  return dtype == DataType::boolean || (is_integer(dtype) && bit_width(dtype) >= 8) ||
         (is_floating(dtype) && bit_width(dtype) >= 16);
}

bool holds_all(DataType wide, DataType narrow) {
  if (wide == narrow) return true;
  if (is_floating(narrow)) return is_floating(wide) && bit_width(wide) > bit_width(narrow);
  return digits_of(wide) >= digits_of(narrow) && (is_signed(wide) || !is_signed(narrow));
}

bool are_akin(DataType a, DataType b) {
  return (is_integer(a) && is_integer(b)) || (is_floating(a) && is_floating(b));
}

bool cast_input(Value input, DataType dtype) {
  const Change change{input.dtype(), dtype};
  input.set_type(input.type().with_dtype(dtype));
  Value restored;
  for (const Use& use : input.uses()) {
    if (change.suits(use)) {
      change.adapt(use);
      continue;
    }
    if (!restored) {
      Graph& graph = input.graph();
      restored = Builder::at_start(graph).op("Cast", {input}, {{"to", change.old}});
      restored.rename(graph.unique_name(input.name() + "_" + to_string(change.old)));
    }
    use.node.set_input(use.index, restored);
  }
  return static_cast<bool>(restored);
}

Value source_for(const Inference& facts, Value output, DataType dtype) {
  const auto cast = output.producer_if("Cast");
  if (!cast || !is_plain(facts.dtype(cast->input(0)))) return output;
  // The Cast must not be one that the model rounds or cuts with.
  const DataType old = target_of(*cast);
  const bool is_moot = holds_all(old, facts.dtype(cast->input(0))) ||
                       (are_akin(old, dtype) && holds_all(old, dtype));
  return is_moot ? cast->input(0) : output;
}

}  // namespace onnx_surgeon::casting
