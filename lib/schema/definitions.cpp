// libonnx's definitions of single operators.

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <utility>

#include "onnx_surgeon/operators.h"
#include "schema/guard.h"
#include "schema/libonnx.h"
#include "wire/decode.h"
#include "wire/encode.h"

namespace onnx_surgeon {
namespace {

const onnx::OpSchema* find_schema(std::string_view op_type, int opset, std::string_view domain) {
  return onnx::OpSchemaRegistry::Schema(
      std::string(op_type), opset, detail::is_standard_domain(domain) ? "" : std::string(domain));
}

template <class Proto>
Proto parsed(const std::string& bytes) {
  Proto proto;
  if (!proto.ParseFromString(bytes)) proto.Clear();
  return proto;
}

/// The node's schema and proto, if the node has the inputs and attributes that the schema wants.
/// libonnx's other functions take that for granted.
const onnx::OpSchema* verified_schema(const Node& node, onnx::NodeProto& proto) {
  const onnx::OpSchema* schema = find_schema(node.op_type(), node.opset(), node.domain());
  if (!schema) return nullptr;
  proto = parsed<onnx::NodeProto>(detail::encode_node(node));
  try {
    schema->Verify(proto);
  } catch (const std::exception&) {
    return nullptr;
  }
  return schema;
}

std::vector<onnx::TypeProto> type_protos(const std::vector<Type>& types) {
  std::vector<onnx::TypeProto> protos;
  protos.reserve(types.size());
  for (const Type& type : types)
    protos.push_back(parsed<onnx::TypeProto>(detail::encode_type(type)));
  return protos;
}

/// A body made for one node lists every optional output, but defines only those that the node has.
void define_omitted_outputs(const Node& node, onnx::FunctionProto& body) {
  while (std::cmp_greater(body.output_size(), node.output_count()))
    body.mutable_output()->RemoveLast();
  for (int i = 0; i < body.output_size(); ++i) {
    const auto defines_it = [&](const onnx::NodeProto& each) {
      return std::ranges::count(each.output(), body.output(i)) > 0;
    };
    if (node.output(i) || std::ranges::any_of(body.node(), defines_it)) continue;
    onnx::NodeProto& placeholder = *body.add_node();
    placeholder.set_op_type("Constant");
    placeholder.add_output(body.output(i));
    onnx::AttributeProto& value = *placeholder.add_attribute();
    value.set_name("value_int");
    value.set_type(onnx::AttributeProto::INT);
    value.set_i(0);
  }
}

}  // namespace

std::optional<int> operator_revision(std::string_view op_type, int opset, std::string_view domain) {
  const onnx::OpSchema* schema = find_schema(op_type, opset, domain);
  return schema && !schema->Deprecated() ? std::optional(schema->since_version()) : std::nullopt;
}

std::vector<Type> detail::infer_with_schema(const Node& node, const std::vector<Type>& input_types,
                                            const std::vector<std::optional<Tensor>>& input_data) {
  onnx::NodeProto proto;
  const onnx::OpSchema* schema = verified_schema(node, proto);
  if (!schema || !schema->has_type_and_shape_inference_function()) return {};

  auto types = type_protos(input_types);
  std::vector<onnx::TensorProto> tensors(input_data.size());
  std::unordered_map<std::string, onnx::TypeProto*> types_by_name;
  std::unordered_map<std::string, const onnx::TensorProto*> tensors_by_name;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!node.input(i)) continue;
    types_by_name[node.input(i).name()] = &types[i];
    if (!input_data[i]) continue;
    tensors[i] = parsed<onnx::TensorProto>(encode_tensor(*input_data[i]));
    tensors_by_name[node.input(i).name()] = &tensors[i];
  }
  onnx::shape_inference::InferenceContextImpl context(proto, types_by_name, tensors_by_name, {},
                                                      onnx::ShapeInferenceOptions(true, 1));
  try {
    schema->CheckInputOutputType(context);
    infer_guarded(*schema, context);
  } catch (const std::exception& error) {
    throw Error(ErrorCode::shape_mismatch, printable(error.what()));
  }
  std::vector<Type> outputs;
  outputs.reserve(context.allOutputTypes_.size());
  for (const onnx::TypeProto& type : context.allOutputTypes_) {
    outputs.push_back(decode_type(type.SerializeAsString()));
  }
  return outputs;
}

std::optional<std::string> detail::function_body(const Node& node,
                                                 const std::vector<Type>& input_types) {
  onnx::NodeProto proto;
  const onnx::OpSchema* schema = verified_schema(node, proto);
  if (!schema) return std::nullopt;
  onnx::FunctionProto body;
  try {
    if (schema->HasContextDependentFunction()) {
      const onnx::FunctionBodyBuildContextImpl context(proto, type_protos(input_types));
      if (!schema->BuildContextDependentFunction(context, body, node.opset())) return std::nullopt;
    } else if (const auto* fixed =
                   schema->HasFunction() ? schema->GetFunction(node.opset()) : nullptr) {
      body = *fixed;
    } else {
      return std::nullopt;
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  define_omitted_outputs(node, body);
  for (const auto& [name, attribute] : schema->attributes()) {
    if (attribute.default_value.type() != onnx::AttributeProto::UNDEFINED) {
      *body.add_attribute_proto() = attribute.default_value;
    }
  }
  return body.SerializeAsString();
}

}  // namespace onnx_surgeon
