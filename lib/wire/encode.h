#pragma once

// From the IR to the bytes of ONNX's messages.

#include "ir/data.h"
#include "wire/layout.h"

namespace onnx_surgeon::detail {

struct ExternalReference {
  std::string location;
  std::uint64_t offset = 0;
};

struct EncodeOptions {
  /// Where a tensor's bytes are to be found; nullopt puts them inside.
  std::function<std::optional<ExternalReference>(const Tensor&)> place{};
  /// The type for an output of the main graph that declares none.
  std::function<Type(Value)> output_type{};
};

/// Protobuf refuses any longer message.
inline constexpr std::uint64_t longest_message = 2'147'483'647;

Layout encode_model(const Model& model, const EncodeOptions& options);

/// A model for libonnx, in which large tensors have a place that its checker does not look for.
std::string encode_skeleton(const Model& model, std::function<Type(Value)> output_type = {});

/// A NodeProto, whose graphs are skeletons.
std::string encode_node(const Node& node);
std::string encode_type(const Type& type);
std::string encode_tensor(const Tensor& tensor);

/// The fields of a TypeProto and of a TensorProto.
void write_type(Layout& out, const Type& type);
void write_tensor(Layout& out, const Tensor& tensor, std::string_view name,
                  const std::optional<ExternalReference>& external);

}  // namespace onnx_surgeon::detail
