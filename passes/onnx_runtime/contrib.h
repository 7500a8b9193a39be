#pragma once

// What the definitions of ONNX Runtime's operators share.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/formula.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon::contrib {

/// It brought Range, negative axes, and comparisons of all integers.
inline constexpr int first_opset_with_range = 11;

/// Writes one node in standard operators.
class Writer : public Formula {
 public:
  Writer(const Node& source, const Inference& known, Builder& build)
      : Formula(build), node(source), facts(known) {}

  /// Refuses a node that lacks a required input, or has more inputs or other attributes than these.
  /// A later release may add some, which would change its meaning.
  void require_form(std::initializer_list<std::size_t> required, std::size_t inputs,
                    std::initializer_list<std::string_view> attributes) const;

  /// Whether anything reads this output.
  bool is_read(std::size_t output) const;
  /// These refuse the node if it is not known. `what` is ONNX Runtime's name for the value.
  DataType float_type(Value value, std::string_view what) const;
  std::size_t rank(Value value, std::string_view what) const;
  /// An attribute that must be there, and above 0.
  std::int64_t count(std::string_view attribute) const;
  /// An input that must be a constant. It may be reshaped, as tied weights are, or cast.
  Tensor weight(std::size_t input, std::string_view what) const;

  /// The size of one axis, as an int64 list of one.
  Value size(Value value, std::int64_t axis);
  Value converted(Value value, DataType dtype);
  /// `value` itself if `addend` is null.
  Value plus(Value value, Value addend) { return addend ? add(value, addend) : value; }

  const Node node;
  const Inference& facts;
};

[[noreturn]] void refuse(std::string why);

/// Unknown if the value has no such axis. A negative axis counts from the end.
Dim dim_of(const Inference& facts, Value value, std::int64_t axis);

/// The type of the first input, for the one output.
std::vector<Type> type_of_first_input(const Node& node, const Inference& facts);

/// An operator in the domain com.microsoft, which has a float16 form. `write` may leave out the
/// last outputs if nothing reads them.
CustomOperator contrib_operator(std::string op_type, int minimum_opset,
                                std::vector<Value> (*write)(Writer&));

/// `write` as a plugin's lowering.
decltype(CustomOperator::lower) lowering(std::vector<Value> (*write)(Writer&));

/// The batch rule of an operator that works on the last axis of its first input alone.
std::optional<BatchAxes> batch_before_last_axis(const Node& node, const Inference& facts,
                                                std::size_t axis);

void add_activations(Registry& registry);
void add_normalizations(Registry& registry);
void add_embedding(Registry& registry);
void add_attention(Registry& registry);
void add_group_query_attention(Registry& registry);
void add_rotary_embedding(Registry& registry);
void add_matmul_nbits(Registry& registry);
void add_gather_block_quantized(Registry& registry);
void add_fused_layers(Registry& registry);

}  // namespace onnx_surgeon::contrib
