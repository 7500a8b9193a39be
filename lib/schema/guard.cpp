#include "schema/guard.h"

#include <fmt/format.h>
#include <onnx/defs/tensor_proto_util.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "onnx_surgeon/limits.h"

namespace onnx_surgeon::detail {
namespace {

constexpr auto most_axes = static_cast<std::int64_t>(limits::rank);
/// Its square fits 64 bits.
constexpr std::int64_t largest_factor = std::int64_t{1} << 30;
constexpr std::int64_t most_operands = std::int64_t{1} << 20;

struct AttributeRange {
  const char* name;
  std::int64_t least;
  std::int64_t most;
};

constexpr std::array attribute_ranges{
    AttributeRange{"axis", -most_axes, most_axes},
    AttributeRange{"batch_dims", 0, most_axes},
    AttributeRange{"blocksize", 1, largest_factor},
    AttributeRange{"num_outputs", 1, most_operands},
    AttributeRange{"num_scan_inputs", 0, most_operands},
};

/// The inputs whose length is a rank. Inference adds an axis for each element.
constexpr auto shape_inputs = std::to_array<std::pair<std::string_view, std::size_t>>(
    {{"AffineGrid", 1}, {"ConstantOfShape", 0}, {"Expand", 1}, {"Reshape", 1}, {"Resize", 3}});

void require_that(bool holds, const std::string& complaint) {
  if (!holds) throw onnx::InferenceError(complaint);
}

void require_within(const onnx::InferenceContext& context, const AttributeRange& range) {
  const onnx::AttributeProto* attribute = context.getAttribute(range.name);
  if (!attribute || (attribute->i() >= range.least && attribute->i() <= range.most)) return;
  throw onnx::InferenceError(fmt::format("{} {} is out of range", range.name, attribute->i()));
}

/// An input that is given may still have no type, as a custom operator's result has none.
bool has_type(const onnx::InferenceContext& context, std::size_t index) {
  return index < context.getNumInputs() && context.getInputType(index) != nullptr;
}

/// Empty where the shape is unknown.
const onnx::TensorShapeProto& input_shape(const onnx::InferenceContext& context,
                                          std::size_t index) {
  return has_type(context, index) ? context.getInputType(index)->tensor_type().shape()
                                  : onnx::TensorShapeProto::default_instance();
}

const onnx::TensorProto* constant_input(const onnx::InferenceContext& context, std::size_t index) {
  return index < context.getNumInputs() ? context.getInputData(index) : nullptr;
}

bool is_zero_scalar(const onnx::TensorProto& tensor) {
  if (tensor.dims_size() > 0) return false;
  if (tensor.data_type() == onnx::TensorProto::INT32) {
    return onnx::ParseData<std::int32_t>(&tensor) == std::vector<std::int32_t>{0};
  }
  return tensor.data_type() == onnx::TensorProto::INT64 &&
         onnx::ParseData<std::int64_t>(&tensor) == std::vector<std::int64_t>{0};
}

bool fits_an_integer(double number) { return std::abs(number) < 0x1p62; }

/// Each size is multiplied by its scale, and converted to an integer.
void require_modest_scales(const onnx::InferenceContext& context) {
  const auto& sizes = input_shape(context, 0).dim();
  std::vector<float> scales;
  if (const auto* given = context.getAttribute("scales"))
    scales.assign(given->floats().begin(), given->floats().end());
  // Resize has them as its third input from opset 11 on.
  const onnx::TensorProto* input = constant_input(context, context.getNumInputs() == 2 ? 1 : 2);
  if (input && input->data_type() == onnx::TensorProto::FLOAT)
    scales = onnx::ParseData<float>(input);
  for (const double scale : scales) {
    for (const auto& size : sizes) {
      require_that(fits_an_integer(scale * static_cast<double>(size.dim_value())),
                   "a scale is out of range");
    }
  }
}

/// The sizes are added up, whether an input or an attribute gives them.
void require_modest_parts(const onnx::InferenceContext& context) {
  std::vector<std::int64_t> sizes;
  if (const auto* given = context.getAttribute("split"))
    sizes.assign(given->ints().begin(), given->ints().end());
  const onnx::TensorProto* input = constant_input(context, 1);
  if (input && input->data_type() == onnx::TensorProto::INT64)
    sizes = onnx::ParseData<std::int64_t>(input);
  double sum = 0;
  for (const std::int64_t size : sizes) sum += std::abs(static_cast<double>(size));
  // One part of any size is a way to say "the whole".
  require_that(sizes.size() < 2 || fits_an_integer(sum), "its sizes are out of range");
}

/// The length is worked out in the operands' type, and converted to an integer.
template <class Real>
void require_countable_range(const onnx::InferenceContext& context, int data_type) {
  std::vector<Real> numbers;
  for (std::size_t index = 0; index < 3; ++index) {
    const onnx::TensorProto* input = constant_input(context, index);
    if (!input || input->data_type() != data_type || input->dims_size() > 0) return;
    std::ranges::copy(onnx::ParseData<Real>(input), std::back_inserter(numbers));
  }
  require_that(numbers.size() == 3 &&
                   fits_an_integer(static_cast<double>(numbers[1] - numbers[0]) / numbers[2]),
               "its length is out of range");
}

void require_safe(const std::string& op_type, const onnx::InferenceContext& context) {
  for (const AttributeRange& range : attribute_ranges) require_within(context, range);
  for (const auto& [reader, index] : shape_inputs) {
    if (reader != op_type) continue;
    for (const auto& dim : input_shape(context, index).dim()) {
      require_that(dim.dim_value() <= most_axes, "its shape input has too many elements");
    }
  }
  const onnx::TensorProto* second = constant_input(context, 1);
  if (op_type == "Attention" && input_shape(context, 0).dim_size() == 3) {
    require_within(context, {"q_num_heads", 1, largest_factor});
    require_within(context, {"kv_num_heads", 1, largest_factor});
  } else if (op_type == "OneHot" && second) {
    require_that(std::ranges::count(second->dims(), 0) == 0, "its depth is empty");
    if (second->data_type() == onnx::TensorProto::FLOAT) {
      require_that(std::ranges::all_of(onnx::ParseData<float>(second), fits_an_integer),
                   "its depth is out of range");
    }
  } else if (op_type == "Range") {
    require_countable_range<float>(context, onnx::TensorProto::FLOAT);
    require_countable_range<double>(context, onnx::TensorProto::DOUBLE);
  } else if (op_type == "Split" || op_type == "SplitToSequence") {
    require_that(!second || !is_zero_scalar(*second), "it splits into parts of size 0");
    require_modest_parts(context);
  } else if (op_type == "Resize" || op_type == "Upsample") {
    require_modest_scales(context);
  }
}

/// These read that type without asking whether there is one.
bool needs_first_type(const onnx::OpSchema& schema) {
  return schema.domain() == onnx::AI_ONNX_ML_DOMAIN || schema.Name() == "EyeLike" ||
         schema.Name() == "RegexFullMatch";
}

}  // namespace

void infer_guarded(const onnx::OpSchema& schema, onnx::InferenceContext& context) {
  if (needs_first_type(schema) && !has_type(context, 0)) return;
  require_safe(schema.Name(), context);
  schema.GetTypeAndShapeInferenceFunction()(context);
}

const onnx::OpSchema* GuardedSchemas::GetSchema(const std::string& op_type, int opset,
                                                const std::string& domain) const {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op_type, opset, domain);
  if (!schema || !schema->has_type_and_shape_inference_function()) return schema;
  const auto [copy, is_new] = copies_.try_emplace(schema, *schema);
  if (is_new) {
    copy->second.TypeAndShapeInferenceFunction(
        [schema](onnx::InferenceContext& context) { infer_guarded(*schema, context); });
  }
  return &copy->second;
}

}  // namespace onnx_surgeon::detail
