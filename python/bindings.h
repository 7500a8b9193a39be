#pragma once

// What the parts of the Python module share.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon::python {

namespace nb = nanobind;
using namespace nb::literals;

template <class T>
using Named = std::vector<std::pair<std::string, T>>;

/// Python compares with anything, and type checkers want `__eq__` to say so.
inline const nb::sig equality("def __eq__(self, other: object, /) -> bool");

inline bool is_any_object(PyObject*) { return true; }

/// Any Python object, under a name that tells the stubs what is expected.
class ArrayLike : public nb::object {
  NB_OBJECT_DEFAULT(ArrayLike, object, "numpy.typing.ArrayLike", is_any_object)
};
class Array : public nb::object {
  NB_OBJECT_DEFAULT(Array, object, "numpy.typing.NDArray[typing.Any]", is_any_object)
};

/// Shares a Tensor's bytes, and copies those of anything else that NumPy can make an array of.
Tensor to_tensor(nb::handle array);
Named<Tensor> to_tensors(const Named<ArrayLike>& arrays);
/// A read-only view that keeps the bytes alive.
Array to_array(const Tensor& tensor);

Attribute to_attribute(std::string name, nb::handle content);
nb::object content_of(const Attribute& attribute);

/// Raises Python's `onnx_surgeon.Error`.
void set_python_error(const Error& error);

void bind_tensors(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_runtime(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_targets(nb::module_& module);
void bind_descriptions(nb::module_& module);
void bind_pictures(nb::module_& module);
void bind_passes(nb::module_& module);

inline Model& model_of(const Graph& graph) { return graph.model(); }
inline Model& model_of(const Function& function) { return function.body().model(); }
inline Model& model_of(const auto& part) { return part.graph().model(); }

/// Converts what points into a model to a Python object that keeps that model alive. A model never
/// frees its parts before it dies, so no such object can dangle.
template <class Part, nb::rv_policy Policy>
struct PartCaster : nb::detail::type_caster_base<Part> {
  static nb::handle from_cpp(const Part* part, nb::rv_policy policy,
                             nb::detail::cleanup_list* cleanup) noexcept {
    return part ? from_cpp(*part, policy, cleanup) : nb::none().release();
  }
  static nb::handle from_cpp(const Part& part, nb::rv_policy,
                             nb::detail::cleanup_list* cleanup) noexcept {
    try {
      const nb::object owner = nb::find(model_of(part));
      const nb::handle made = nb::detail::type_caster_base<Part>::from_cpp(part, Policy, cleanup);
      if (made) nb::detail::keep_alive(made.ptr(), owner.ptr());
      return made;
    } catch (const Error& error) {
      set_python_error(error);
      return {};
    }
  }
};

}  // namespace onnx_surgeon::python

// NOLINTBEGIN(readability-identifier-naming): these names are nanobind's.
namespace nanobind::detail {

template <>
struct type_caster<onnx_surgeon::Value>
    : onnx_surgeon::python::PartCaster<onnx_surgeon::Value, rv_policy::copy> {};
template <>
struct type_caster<onnx_surgeon::Node>
    : onnx_surgeon::python::PartCaster<onnx_surgeon::Node, rv_policy::copy> {};
template <>
struct type_caster<onnx_surgeon::Builder>
    : onnx_surgeon::python::PartCaster<onnx_surgeon::Builder, rv_policy::copy> {};
template <>
struct type_caster<onnx_surgeon::Graph>
    : onnx_surgeon::python::PartCaster<onnx_surgeon::Graph, rv_policy::reference> {};
template <>
struct type_caster<onnx_surgeon::Function>
    : onnx_surgeon::python::PartCaster<onnx_surgeon::Function, rv_policy::reference> {};

template <>
struct type_caster<onnx_surgeon::Dim> {
  NB_TYPE_CASTER(onnx_surgeon::Dim, const_name("int | str | None"))

  bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept {
    if (std::int64_t number = 0; !isinstance<str>(source) && try_cast(source, number)) {
      value = number;
    } else if (std::string symbol; try_cast(source, symbol)) {
      value = std::move(symbol);
    } else {
      value = {};
      return source.is_none();
    }
    return true;
  }
  static handle from_cpp(const Value& dim, rv_policy policy, cleanup_list* cleanup) noexcept {
    if (dim.size()) return PyLong_FromLongLong(*dim.size());
    if (dim.symbol().empty()) return none().release();
    return make_caster<std::string>::from_cpp(dim.symbol(), policy, cleanup);
  }
};

/// The library's lists of named things are dictionaries, in the same order.
template <class T>
struct type_caster<onnx_surgeon::python::Named<T>> {
  NB_TYPE_CASTER(onnx_surgeon::python::Named<T>, io_name("collections.abc.Mapping", "dict") +
                                                     const_name("[str, ") + make_caster<T>::Name +
                                                     const_name("]"))

  bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept {
    try {
      for (const handle item : source.attr("items")()) {
        value.emplace_back(cast<std::string>(item[0]), cast<T>(item[1]));
      }
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }
  static handle from_cpp(const Value& items, rv_policy, cleanup_list*) noexcept {
    try {
      dict made;
      for (const auto& [name, item] : items) made[cast(name)] = cast(item, rv_policy::copy);
      return made.release();
    } catch (const std::exception&) {
      return {};
    }
  }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
