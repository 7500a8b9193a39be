#pragma once

// What ONNX's operators take and give, in each opset.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/attribute.h"

namespace onnx_surgeon {

/// An input or output of an operator.
struct ONNX_SURGEON_API FormalParameter {
  std::string name{};
  /// Values with the same type variable have the same type. Empty if each may have its own.
  std::string type_variable{};
  bool required = false;
  /// One bit for each element type allowed in a tensor, in a sequence of tensors, and in an
  /// optional of either.
  std::uint64_t tensors = 0;
  std::uint64_t sequences = 0;
  std::uint64_t optional_tensors = 0;
  std::uint64_t optional_sequences = 0;

  /// Whether a value may have this type; an unknown type may.
  bool accepts(const Type& type) const;
};

struct ONNX_SURGEON_API FormalParameters {
  std::vector<FormalParameter> list{};
  /// Whether the last one repeats.
  bool variadic = false;

  /// Null past the end.
  const FormalParameter* at(std::size_t index) const;
};

struct FormalAttribute {
  bool required = false;
  std::optional<Attribute> fallback{};
};

/// An operator's inputs, outputs and attributes in one opset.
struct Signature {
  /// The opset in which this definition first appeared.
  int revision = 0;
  bool deprecated = false;
  FormalParameters inputs{};
  FormalParameters outputs{};
  std::map<std::string, FormalAttribute, std::less<>> attributes{};
};

/// The standard operator's definition in `opset`, or null. It lives as long as the process.
ONNX_SURGEON_API const Signature* find_signature(const std::string& op_type, int opset);

/// A list of integers that ONNX has moved from an attribute to an input, or that a later opset
/// added.
struct MovedList {
  std::string_view op_type;
  std::string_view name;
  std::size_t input = 0;
  /// The first opset in which it is an input.
  int since = 0;
};

ONNX_SURGEON_API const std::vector<MovedList>& moved_lists();

/// Which input holds the list `name` in `opset`; nullopt where none does.
ONNX_SURGEON_API std::optional<std::size_t> input_for_list(std::string_view op_type,
                                                           std::string_view name, int opset);

/// The names of ONNX's own operators, sorted.
ONNX_SURGEON_API const std::vector<std::string>& standard_operators();

/// The newest standard opset that this build knows.
ONNX_SURGEON_API int newest_opset();

}  // namespace onnx_surgeon
