// The algebra of moving a scale s and a shift t into a layer's weight W and bias b:
//   after it:   s * (W x + b) + t  =  (s W) x + (s b + t)
//   before it:  W (s * x + t) + b  =  (W s) x + (W t + b), unless zeros are padded around x.

#include <algorithm>
#include <cmath>

#include "affine.h"
#include "composites.h"
#include "folding/cancellation.h"

namespace onnx_surgeon::rules {
namespace {

/// A layer's weight, as `groups` blocks of `rows` by `columns` runs of `run` elements.
struct Layer {
  Node node;
  DataType dtype = DataType::undefined;
  std::int64_t groups = 1;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t run = 1;
  /// Whether rows are output channels and columns input channels, or the other way round.
  bool rows_are_outputs = true;
  /// The channels' axis in the layer's input and output, from the end.
  std::int64_t axis = -1;

  std::int64_t outputs() const { return groups * (rows_are_outputs ? rows : columns); }
  std::int64_t inputs() const { return groups * (rows_are_outputs ? columns : rows); }
};

std::optional<Layer> layer_of(const Node& node, const Inference& facts) {
  const bool is_conv = node.is("Conv") || node.is("ConvTranspose");
  const bool is_norm =
      node.is("BatchNormalization") || node.is("InstanceNormalization") ||
      (node.is("GroupNormalization") && node.opset() >= per_channel_group_norm_opset);
  if (!is_conv && !is_norm && !node.is("Gemm") && !node.is("MatMul")) return std::nullopt;
  const auto dims = facts.type(node.input(1)).sizes();
  const auto total = dims ? facts.product(*facts.shape(node.input(1))).size() : std::nullopt;
  if (!(total > 0) || dims->empty() || node.output_count() != 1) return std::nullopt;
  Layer layer{.node = node, .dtype = facts.dtype(node.input(1)), .rows = dims->front()};
  if (!is_floating(layer.dtype) || bit_width(layer.dtype) < 16) return std::nullopt;
  if (is_norm) {
    const auto rank = facts.type(node.input(0)).rank();
    if (dims->size() != 1 || !(rank >= 2U)) return std::nullopt;
    layer.axis = 1 - static_cast<std::int64_t>(*rank);
    return layer;
  }
  if (is_conv ? dims->size() < 3 : dims->size() != 2) return std::nullopt;
  layer.columns = (*dims)[1];
  layer.rows_are_outputs = node.is("Conv") || node.int_attribute("transB", 0) != 0;
  if (!is_conv) return layer;
  layer.groups = node.int_attribute("group", 1);
  if (layer.groups < 1 || layer.rows % layer.groups != 0) return std::nullopt;
  layer.run = *total / layer.rows / layer.columns;
  layer.rows /= layer.groups;
  layer.axis = 1 - std::ssize(*dims);
  return layer;
}

/// Whether a half-precision weight keeps its range, and most of its digits, when scaled.
bool survives_half_precision(const Tensor& weight, const Channels& scale) {
  const double largest = weight.largest_magnitude();
  return std::ranges::all_of(scale.values, [&](double each) {
    const double factor = std::abs(each);
    return largest * factor < 60000 && (largest * factor > 0.001 || factor >= 1 || factor == 0);
  });
}

/// A large bias is there to cancel a large product, and the rounding of both is then what remains.
bool keeps_its_digits(const std::vector<double>& bias, const Affine& affine, DataType dtype) {
  // A bfloat16 has three bits fewer.
  const double largest = folding::most_float16_cancellation / (dtype == DataType::float16 ? 1 : 8);
  return affine.cancellation <= largest &&
         std::ranges::all_of(bias, [&](double b) { return std::abs(b) <= 2 * largest; });
}

/// The weight scaled along its rows or columns, or null.
Value scaled_weight(const Layer& layer, const Channels& scale, bool along_rows, Patch& patch,
                    std::string& refusal) {
  const Value old = layer.node.input(1);
  if (scale.all(1)) return old;
  const auto weight = patch.facts().constant(old);
  if (!weight) {
    refusal = "the weight is not a constant";
  } else if (old.use_count() > 1 && weight->byte_size() > folding::trivial_bytes &&
             layer.columns * layer.run > 1) {
    refusal = "that would copy " + quote(old.name()) + ", which others read";
  } else if (layer.dtype == DataType::bfloat16 ||
             (layer.dtype == DataType::float16 && !survives_half_precision(*weight, scale))) {
    refusal = "the scaled weight would not fit its type";
  }
  if (!refusal.empty()) return {};
  std::vector<double> factors = scale.values;
  if (!along_rows && layer.groups > 1 && factors.size() > 1) {
    factors.clear();
    for (std::int64_t row = 0; row < layer.groups * layer.rows; ++row) {
      const auto first = scale.values.begin() + row / layer.rows * layer.columns;
      factors.insert(factors.end(), first, first + layer.columns);
    }
  }
  const std::int64_t run = scale.values.size() == 1 ? static_cast<std::int64_t>(weight->size())
                                                    : layer.run * (along_rows ? layer.columns : 1);
  return patch.constant(weight->scaled(std::move(factors), static_cast<std::size_t>(run)),
                        old.name());
}

/// The bias, one for each output channel, as it is added: zeros if there is none.
std::optional<std::vector<double>> bias_of(const Layer& layer, const Inference& facts,
                                           std::string& refusal) {
  std::vector<double> bias(static_cast<std::size_t>(layer.outputs()));
  if (!layer.node.input(2)) return bias;
  const auto tensor = facts.constant(layer.node.input(2));
  const bool is_per_channel = tensor && tensor->is_plain() &&
                              (tensor->size() == 1 || (tensor->size() == bias.size() &&
                                                       tensor->dims().back() == layer.outputs()));
  if (!is_per_channel) {
    refusal = "the bias is not one constant for each channel";
    return std::nullopt;
  }
  const Channels given{tensor->to_doubles()};
  for (std::size_t c = 0; c < bias.size(); ++c)
    bias[c] = given[c] * layer.node.float_attribute("beta", 1);
  return bias;
}

/// The layer with another input and weight, and with `bias` unless that is null.
Value rebuild(const Layer& layer, Value x, Value weight, const std::vector<double>* bias,
              Patch& patch, std::string& refusal) {
  auto inputs = layer.node.inputs();
  Attributes attributes = layer.node.attributes();
  inputs[0] = x;
  inputs[1] = weight;
  if (bias) {
    const double largest = layer.dtype == DataType::float16 ? 60000 : 1e30;
    if (!std::ranges::all_of(*bias, [&](double b) { return std::abs(b) < largest; })) {
      refusal = "the new bias would not fit its type";
      return {};
    }
    inputs.resize(std::max<std::size_t>(inputs.size(), 3));
    inputs[2] = patch.constant(Tensor::of_doubles(layer.dtype, {layer.outputs()}, *bias),
                               inputs[2] ? inputs[2].name() : layer.node.input(1).name() + "_bias");
    std::erase_if(attributes, [](const Attribute& each) { return each.name() == "beta"; });
  }
  return patch.op(layer.node.op_type(), inputs, attributes);
}

bool pads_its_input(const Node& conv) {
  const Ints pads = conv.ints_attribute("pads").value_or(Ints());
  return conv.string_attribute("auto_pad", "").starts_with("SAME") ||
         std::ranges::any_of(pads, [](std::int64_t pad) { return pad != 0; });
}

/// Adds W t to `bias`, reading the weight a row at a time.
void add_shifted_weight(const Layer& layer, const Tensor& weight, const Channels& shift,
                        std::vector<double>& bias) {
  const Tensor exact = weight.cast(DataType::float64);
  const double alpha = layer.node.float_attribute("alpha", 1);
  const auto columns = static_cast<std::size_t>(layer.columns);
  const auto run = static_cast<std::size_t>(layer.run);
  std::vector<double> row(columns * run);
  for (std::size_t r = 0; std::cmp_less(r, layer.groups * layer.rows); ++r) {
    exact.read(r * row.size() * sizeof(double), std::as_writable_bytes(std::span(row)));
    const std::size_t first_column = r / static_cast<std::size_t>(layer.rows) * columns;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t c = first_column + i / run;
      bias[layer.rows_are_outputs ? r : c] +=
          alpha * row[i] * shift[layer.rows_are_outputs ? c : r];
    }
  }
}

}  // namespace

Value absorb_after(const Node& node, const Affine& affine, Patch& patch, std::string& refusal) {
  const auto layer = layer_of(node, patch.facts());
  const bool shifts = !affine.shift.all(0);
  if (!layer || (shifts && node.is("MatMul"))) return {};
  if (!affine.runs_along(layer->axis, layer->outputs())) {
    refusal = "its constant does not run along the channels";
    return {};
  }
  auto bias = bias_of(*layer, patch.facts(), refusal);
  if (!bias) return {};
  const bool only_moves_the_bias = !node.input(2) && affine.scale.all(1);
  for (std::size_t c = 0; c < bias->size(); ++c)
    (*bias)[c] = (*bias)[c] * affine.scale[c] + affine.shift[c];
  if (bit_width(layer->dtype) < 32 && !only_moves_the_bias &&
      !keeps_its_digits(*bias, affine, layer->dtype)) {
    refusal = "in half precision, the new bias is so large that digits would cancel";
    return {};
  }
  const Value weight = scaled_weight(*layer, affine.scale, layer->rows_are_outputs, patch, refusal);
  if (!weight) return {};
  return rebuild(*layer, node.input(0), weight, shifts || node.input(2) ? &*bias : nullptr, patch,
                 refusal);
}

Value absorb_before(const Node& node, const Affine& affine, Patch& patch, std::string& refusal) {
  const auto layer = layer_of(node, patch.facts());
  const auto old = patch.facts().constant(node.input(1));
  const bool shifts = !affine.shift.all(0);
  if (!layer || !old || (shifts && node.is("MatMul"))) return {};
  if (!affine.runs_along(node.int_attribute("transA", 0) != 0 ? -2 : layer->axis,
                         layer->inputs())) {
    refusal = "the constant before it does not run along the channels";
  } else if (shifts && pads_its_input(node)) {
    refusal = "the shift before it would reach its zero padding";
  } else if (bit_width(layer->dtype) < 32 || std::ranges::any_of(affine.scale.values, [](double s) {
               return s != 0 && std::abs(s) < 1e-12;
             })) {
    refusal = "the scale before it may be what keeps its input in range";
  } else if (std::ranges::any_of(affine.shift.values, [](double t) { return std::abs(t) > 256; })) {
    refusal = "the shift before it is so large that digits would cancel";
  }
  if (!refusal.empty()) return {};
  auto bias = shifts ? bias_of(*layer, patch.facts(), refusal) : std::nullopt;
  if (shifts && !bias) return {};
  const Value weight =
      scaled_weight(*layer, affine.scale, !layer->rows_are_outputs, patch, refusal);
  if (!weight) return {};
  if (shifts) add_shifted_weight(*layer, *old, affine.shift, *bias);
  return rebuild(*layer, affine.x, weight, shifts ? &*bias : nullptr, patch, refusal);
}

}  // namespace onnx_surgeon::rules
