#pragma once

// The way in behind the public classes, for the library's own code.

#include <memory>
#include <string>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

// Throughout the IR, `extra` holds the encoded protobuf fields that the library does not model,
// those newer than this build included. They are written back as they were read.
struct Attribute::Data {
  std::string name;
  Content content;
  std::string extra{};
};

namespace detail {

struct DimData {
  std::string symbol{};
  std::string extra{};
};

struct TypeData {
  Type element{};
  std::string extra{};
  std::string kind_extra{};
  std::string shape_extra{};
};

struct Access {
  static ValueData* raw(const Value& value) { return value.data_; }
  static NodeData* raw(const Node& node) { return node.data_; }
  static Value handle(ValueData* data) {
    Value value;
    value.data_ = data;
    return value;
  }
  static Node handle(NodeData* data) {
    Node node;
    node.data_ = data;
    return node;
  }
  static Tensor handle(std::shared_ptr<const TensorData> data) { return Tensor(std::move(data)); }

  /// The private state of a Dim, Type, Tensor, Attribute or Model.
  static auto& data(auto& owner) { return owner.data_; }
  static Type::Kind& kind(Type& type) { return type.kind_; }
  static void set_checking(Builder& builder, bool checks) { builder.checks_nodes_ = checks; }
  /// For the components below the operators' definitions.
  static Value add_op(Builder builder, NodeSpec spec) {
    return builder.add(std::move(spec)).output();
  }
  static NodeData* last(const Builder& builder) { return builder.last_; }
  static auto& engine(auto& inference) { return *inference.engine_; }
  static auto& replacements(auto& patch) { return patch.replacements_; }
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
  static void set_extra(Attribute& attribute, std::string extra) {
    attribute.data_ = std::make_shared<Attribute::Data>(
        Attribute::Data{attribute.name(), attribute.content(), std::move(extra)});
  }
};

}  // namespace detail
}  // namespace onnx_surgeon
