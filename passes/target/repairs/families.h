#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/toolkit.h"
#include "repairs.h"

namespace onnx_surgeon::repairs {

using Repairs = std::vector<Repair>;

void add_unwrapping(Repairs& repairs);
void add_dequantizing(Repairs& repairs);
void add_widening(Repairs& repairs);
void add_resizing(Repairs& repairs);
void add_pooling(Repairs& repairs);
void add_bitwise(Repairs& repairs);
void add_scattering(Repairs& repairs);
void add_ranks(Repairs& repairs);
void add_layers(Repairs& repairs);
void add_linear_maps(Repairs& repairs);
void add_shapes(Repairs& repairs);

/// Repairs that spell a table out hold it to this many elements.
inline constexpr std::int64_t most_table_elements = std::int64_t{1} << 26;

/// 0, 1, ... up to `count`.
Ints counting(std::size_t count);
/// Exchanges two axes of a tensor of this rank. Doing so again undoes it.
Value swap_axes(Builder& build, Value value, std::size_t rank, std::size_t a, std::size_t b);
/// Adds a node like `node`, which has no subgraphs, that reads `inputs` instead.
Node with_inputs(Builder& build, const Node& node, std::vector<Value> inputs);
/// As `Builder::op`, but a result that follows from constants is a constant, however large.
Value folded_op(Builder& build, const Inference& facts, std::string op_type,
                std::vector<Value> inputs, Attributes attributes = {});

/// What was cast from `wide` to give these narrower integers, if it is certain to hold the same
/// numbers; otherwise null.
Value before_lossless_cast(Value value, DataType wide, const Inference& facts);

/// The numbers that an integer type of up to 32 bits holds, or bool.
struct IntegerRange {
  explicit IntegerRange(DataType dtype);

  double lowest = 0;
  double highest = 1;
};

}  // namespace onnx_surgeon::repairs
