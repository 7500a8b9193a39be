#include "onnx_surgeon/signature.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "onnx_surgeon/text.h"
#include "schema/onnx.h"

namespace onnx_surgeon {
namespace {

std::uint64_t element_bit(std::int32_t element_type) {
  return element_type > 0 && element_type < 64 ? std::uint64_t{1} << element_type : 0;
}

/// Reads a type as schemas spell it: "tensor(float)", "seq(tensor(int64))", "optional(...)".
void allow_type(const std::string& spelling, FormalParameter& parameter) {
  const std::size_t start = spelling.rfind('(') + 1;
  const std::string element = ascii::upper(spelling.substr(start, spelling.find(')') - start));
  auto number = onnx::TensorProto::UNDEFINED;
  if (!onnx::TensorProto::DataType_Parse(element, &number)) return;
  if (spelling.starts_with("tensor(")) parameter.tensors |= element_bit(number);
  if (spelling.starts_with("seq(tensor(")) parameter.sequences |= element_bit(number);
  if (spelling.starts_with("optional(tensor(")) parameter.optional_tensors |= element_bit(number);
  if (spelling.starts_with("optional(seq(")) parameter.optional_sequences |= element_bit(number);
}

FormalParameters formal_parameters(const std::vector<onnx::OpSchema::FormalParameter>& formals) {
  FormalParameters result;
  for (const auto& formal : formals) {
    FormalParameter parameter{.name = formal.GetName(),
                              .type_variable = formal.GetIsHomogeneous() ? formal.GetTypeStr() : "",
                              .required = formal.GetOption() == onnx::OpSchema::Single};
    for (const onnx::DataType allowed : formal.GetTypes()) allow_type(*allowed, parameter);
    result.list.push_back(std::move(parameter));
    result.variadic = formal.GetOption() == onnx::OpSchema::Variadic;
  }
  return result;
}

std::optional<Attribute> schema_default(const std::string& name,
                                        const onnx::AttributeProto& proto) {
  switch (proto.type()) {
    case onnx::AttributeProto::INT:
      return Attribute(name, proto.i());
    case onnx::AttributeProto::FLOAT:
      return Attribute(name, proto.f());
    case onnx::AttributeProto::STRING:
      return Attribute(name, std::string(proto.s()));
    case onnx::AttributeProto::INTS:
      return Attribute(name, Ints(proto.ints().begin(), proto.ints().end()));
    default:
      return std::nullopt;
  }
}

Signature signature_from(const onnx::OpSchema& schema) {
  Signature signature{.revision = schema.since_version(),
                      .deprecated = schema.deprecated(),
                      .inputs = formal_parameters(schema.inputs()),
                      .outputs = formal_parameters(schema.outputs())};
  for (const auto& [name, attribute] : schema.attributes()) {
    signature.attributes[name] = {.required = attribute.required,
                                  .fallback = schema_default(name, attribute.default_value)};
  }
  return signature;
}

}  // namespace

bool FormalParameter::accepts(const Type& type) const {
  if (type.kind() == Type::Kind::optional) {
    const FormalParameter content{.tensors = optional_tensors, .sequences = optional_sequences};
    return (optional_tensors | optional_sequences) != 0 && content.accepts(type.element());
  }
  const bool is_sequence = type.kind() == Type::Kind::sequence;
  const Type& tensor = is_sequence ? type.element() : type;
  if (!tensor.is_tensor() || tensor.dtype() == DataType::undefined) return true;
  const std::uint64_t allowed = is_sequence ? sequences : tensors;
  return (allowed & element_bit(static_cast<std::int32_t>(tensor.dtype()))) != 0;
}

const FormalParameter* FormalParameters::at(std::size_t index) const {
  if (index < list.size()) return &list[index];
  return variadic ? &list.back() : nullptr;
}

const Signature* find_signature(const std::string& op_type, int opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op_type, opset, "");
  if (schema == nullptr) return nullptr;

  static std::mutex mutex;
  static std::unordered_map<const onnx::OpSchema*, Signature> known;
  const std::scoped_lock lock(mutex);
  auto found = known.find(schema);
  if (found == known.end()) found = known.emplace(schema, signature_from(*schema)).first;
  return &found->second;
}

const std::vector<std::string>& standard_operators() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
      if (schema.domain().empty()) all.push_back(schema.Name());
    }
    std::ranges::sort(all);
    return all;
  }();
  return names;
}

int newest_opset() {
  return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

}  // namespace onnx_surgeon
