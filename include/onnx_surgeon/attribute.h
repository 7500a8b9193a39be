#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon {

class Graph;

/// In a function body, stands for the calling node's attribute of this name.
struct AttributeReference {
  std::string name;
  /// ONNX's AttributeType number.
  std::int32_t type = 0;
};

/// A named, immutable setting of a node: `{"axis", 1}`, `{"perm", {0, 2, 1}}`, `{"to", dtype}`.
class ONNX_SURGEON_API Attribute {
 public:
  /// `monostate` is a kind newer than this release, which is saved as it was read. Graphs belong
  /// to their node: make one with `Node::add_subgraph`.
  using Content = std::variant<std::monostate, float, std::int64_t, std::string, Tensor, Graph*,
                               SparseTensor, Type, std::vector<float>, Ints,
                               std::vector<std::string>, std::vector<Tensor>, std::vector<Graph*>,
                               std::vector<SparseTensor>, std::vector<Type>, AttributeReference>;

  Attribute(std::string name, Content content);
  template <std::integral T>
  Attribute(std::string name, T value)
      : Attribute(std::move(name), Content(static_cast<std::int64_t>(value))) {}
  template <std::floating_point T>
  Attribute(std::string name, T value)
      : Attribute(std::move(name), Content(static_cast<float>(value))) {}
  Attribute(std::string name, DataType value)
      : Attribute(std::move(name), static_cast<std::int64_t>(value)) {}
  Attribute(std::string name, std::initializer_list<std::int64_t> values)
      : Attribute(std::move(name), Content(Ints(values))) {}

  const std::string& name() const;
  const Content& content() const;
  /// The same content and documentation under another name.
  Attribute renamed(std::string name) const;

  /// The content if it is a `T`, or null.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&content());
  }
  /// The content; throws unless it is a `T`.
  template <class T>
  const T& as() const {
    if (const T* found = get_if<T>()) return *found;
    throw_wrong_kind();
  }

  /// Names and bits are equal. A graph equals only itself.
  bool operator==(const Attribute& other) const;

 private:
  friend struct detail::Access;
  struct Data;
  [[noreturn]] void throw_wrong_kind() const;

  std::shared_ptr<const Data> data_;
};

using Attributes = std::vector<Attribute>;

/// The content in a few printable words, such as "[0,2,1]"; long lists are cut short.
ONNX_SURGEON_API std::string to_string(const Attribute& attribute);

}  // namespace onnx_surgeon
