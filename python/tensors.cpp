// Types, tensors and attributes, and their Python counterparts.

#include <nanobind/ndarray.h>

#include "bindings.h"

namespace onnx_surgeon::python {
namespace {

using RawBytes = nb::ndarray<nb::numpy, const std::uint8_t, nb::ndim<1>, nb::c_contig>;

nb::module_ numpy() { return nb::module_::import_("numpy"); }

std::vector<DataType> all_data_types() {
  std::vector<DataType> all{DataType::undefined};
  for (auto next = DataType::float32; next == DataType::string || bit_width(next) > 0;
       next = static_cast<DataType>(all.size())) {
    all.push_back(next);
  }
  return all;
}

bool needs_ml_dtypes(DataType dtype) { return dtype >= DataType::bfloat16; }
bool fills_whole_bytes(DataType dtype) { return bit_width(dtype) >= 8; }

std::string numpy_name(DataType dtype) {
  std::string name = to_string(dtype);
  constexpr std::string_view float8 = "float8";
  if (name.starts_with(float8)) name.insert(float8.size(), "_");
  return dtype == DataType::float8e8m0 ? name + "fnu" : name;
}

DataType data_type_named(const std::string& name) {
  for (const DataType dtype : all_data_types()) {
    if (fills_whole_bytes(dtype) && numpy_name(dtype) == name) return dtype;
  }
  throw Error(ErrorCode::invalid_argument, "an array of " + quote(name) + " cannot be a tensor")
      .hint("Tensor.from_bytes takes elements that are packed several to a byte");
}

std::vector<std::byte> copy_bytes(const void* data, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(data);
  return {first, first + size};
}

// ONNX's strings are bytes, which need not be UTF-8.
nb::object text_or_bytes(const std::string& text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  if (PyObject* decoded = PyUnicode_FromStringAndSize(text.data(), size)) return nb::steal(decoded);
  PyErr_Clear();
  return nb::bytes(text.data(), text.size());
}

std::optional<std::string> as_text(nb::handle object) {
  if (nb::isinstance<nb::str>(object)) return as_text(object.attr("encode")());
  if (!nb::isinstance<nb::bytes>(object)) return std::nullopt;
  const auto bytes = nb::borrow<nb::bytes>(object);
  return std::string(bytes.c_str(), bytes.size());
}

Array raw_view(const Tensor& tensor) {
  const auto bytes = tensor.bytes();
  if (bytes.empty()) return nb::borrow<Array>(numpy().attr("frombuffer")(nb::bytes(""), "uint8"));
  const nb::object owner = nb::cast(tensor, nb::rv_policy::copy);
  return nb::borrow<Array>(nb::cast(RawBytes(bytes.data(), {bytes.size()}, owner)));
}

bool is_number(nb::handle object, const char* kind) {
  return nb::isinstance(object, nb::module_::import_("numbers").attr(kind));
}

std::optional<std::int64_t> as_integer(nb::handle object) {
  std::int64_t number = 0;
  if (!is_number(object, "Integral")) return std::nullopt;
  if (nb::try_cast(nb::int_(object), number)) return number;
  throw Error(ErrorCode::invalid_argument, "an integer does not fit in 64 bits");
}

std::optional<float> as_float(nb::handle object) {
  return is_number(object, "Real") ? std::optional(nb::cast<float>(object)) : std::nullopt;
}

std::optional<Tensor> as_tensor(nb::handle object) {
  if (!nb::isinstance<Tensor>(object) && !nb::isinstance(object, numpy().attr("ndarray"))) {
    return std::nullopt;
  }
  return to_tensor(object);
}

std::optional<Type> as_type(nb::handle object) {
  return nb::isinstance<Type>(object) ? std::optional(nb::cast<Type>(object)) : std::nullopt;
}

/// What `read` makes of an object, or of every item of a list or tuple.
template <class T>
std::optional<Attribute::Content> read_content(nb::handle object,
                                               std::optional<T> (*read)(nb::handle)) {
  if (!nb::isinstance<nb::list>(object) && !nb::isinstance<nb::tuple>(object)) {
    auto one = read(object);
    return one ? std::optional(Attribute::Content(std::move(*one))) : std::nullopt;
  }
  std::vector<T> all;
  for (const nb::handle item : object) {
    auto one = read(item);
    if (!one) return std::nullopt;
    all.push_back(std::move(*one));
  }
  return Attribute::Content(std::move(all));
}

struct ToPython {
  nb::object operator()(const auto& item) const { return nb::cast(item, nb::rv_policy::copy); }
  nb::object operator()(const std::string& text) const { return text_or_bytes(text); }
  nb::object operator()(const std::monostate&) const { return nb::none(); }
  template <class T>
  nb::object operator()(const std::vector<T>& items) const {
    nb::list list;
    for (const T& item : items) list.append((*this)(item));
    return list;
  }
};

void bind_types(nb::module_& module) {
  nb::enum_<DataType> data_type(module, "DataType", nb::is_arithmetic(),
                                "Element types, numbered as in ONNX.");
  for (const DataType dtype : all_data_types()) data_type.value(to_string(dtype).c_str(), dtype);

  nb::enum_<Type::Kind>(module, "TypeKind")
      .value("unknown", Type::Kind::unknown)
      .value("tensor", Type::Kind::tensor)
      .value("sparse_tensor", Type::Kind::sparse_tensor)
      .value("sequence", Type::Kind::sequence)
      .value("map", Type::Kind::map)
      .value("optional", Type::Kind::optional)
      .value("opaque", Type::Kind::opaque);

  nb::class_<Type>(module, "Type", "The type of a value, as far as it is known.")
      .def(nb::init<>())
      .def(nb::init<DataType, std::optional<Shape>>(), "dtype"_a, "shape"_a = nb::none())
      .def_static("sequence_of", &Type::sequence_of, "element"_a)
      .def_static("optional_of", &Type::optional_of, "element"_a)
      .def_static("map_of", &Type::map_of, "key"_a, "value"_a)
      .def_prop_ro("kind", &Type::kind)
      .def_prop_ro("dtype", &Type::dtype)
      .def_prop_ro("shape", &Type::shape)
      .def_prop_ro("element", &Type::element, nb::rv_policy::copy)
      .def("__eq__", &Type::operator==, nb::is_operator(), equality)
      .def("__repr__", [](const Type& type) { return to_string(type); });
}

}  // namespace

Tensor to_tensor(nb::handle array) {
  if (nb::isinstance<Tensor>(array)) return nb::cast<Tensor>(array);
  const nb::object given = numpy().attr("asarray")(array);
  const nb::object dtype = given.attr("dtype");
  auto dims = nb::cast<Ints>(given.attr("shape"));
  nb::object flat = given.attr("ravel")();
  if (std::string_view("OSTU").find(nb::cast<std::string>(dtype.attr("kind"))) !=
      std::string_view::npos) {
    auto texts = read_content(flat.attr("tolist")(), as_text);
    if (!texts) throw Error(ErrorCode::invalid_argument, "the array is neither numbers nor text");
    return Tensor::of_strings(std::move(dims), std::get<std::vector<std::string>>(*texts));
  }
  const DataType element = data_type_named(nb::cast<std::string>(dtype.attr("name")));
  if (!nb::cast<bool>(dtype.attr("isnative"))) flat = flat.attr("byteswap")();
  const auto bytes = nb::cast<RawBytes>(flat.attr("view")("uint8"));
  return {element, std::move(dims), copy_bytes(bytes.data(), bytes.size())};
}

Array to_array(const Tensor& tensor) {
  const DataType dtype = tensor.dtype();
  nb::object flat;
  if (dtype == DataType::string) {
    flat = numpy().attr("array")(ToPython()(tensor.strings()), "object");
    flat.attr("setflags")("write"_a = false);
  } else if (fills_whole_bytes(dtype)) {
    if (needs_ml_dtypes(dtype)) nb::module_::import_("ml_dtypes");
    flat = raw_view(tensor).attr("view")(numpy_name(dtype));
  } else {
    throw Error(ErrorCode::unsupported, "NumPy cannot view elements of type " + to_string(dtype))
        .hint("Tensor.raw() gives the packed bytes");
  }
  return nb::borrow<Array>(flat.attr("reshape")(tensor.dims()));
}

Named<Tensor> to_tensors(const Named<ArrayLike>& arrays) {
  Named<Tensor> tensors;
  tensors.reserve(arrays.size());
  for (const auto& [name, array] : arrays) tensors.emplace_back(name, to_tensor(array));
  return tensors;
}

Attribute to_attribute(std::string name, nb::handle content) {
  // The first reading that fits wins, so an empty list holds integers.
  auto read = read_content(content, as_integer);
  if (!read) read = read_content(content, as_float);
  if (!read) read = read_content(content, as_text);
  if (!read) read = read_content(content, as_tensor);
  if (!read) read = read_content(content, as_type);
  if (read) return {std::move(name), std::move(*read)};
  throw Error(ErrorCode::invalid_argument, "attribute " + quote(name) + " cannot hold this value")
      .hint("give an int, float, str, bytes, array or Type, or a list of one of these");
}

nb::object content_of(const Attribute& attribute) {
  return std::visit(ToPython(), attribute.content());
}

void bind_tensors(nb::module_& module) {
  bind_types(module);

  nb::class_<Tensor>(module, "Tensor", "An immutable array.")
      .def(
          "__init__",
          [](Tensor* self, const ArrayLike& array) { new (self) Tensor(to_tensor(array)); },
          "array"_a)
      .def_static(
          "from_bytes",
          [](DataType dtype, Ints dims, const nb::bytes& raw) {
            return Tensor(dtype, std::move(dims), copy_bytes(raw.data(), raw.size()));
          },
          "dtype"_a, "dims"_a, "raw"_a, "From bytes that are laid out as in ONNX's raw_data.")
      .def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("dims", &Tensor::dims)
      .def("numpy", to_array, "The elements, read-only and not copied.")
      .def("raw", raw_view, "The bytes, read-only and not copied.")
      .def(
          "__array__",
          [](const Tensor& tensor, nb::handle dtype, std::optional<bool> copy) {
            const char* convert = copy.value_or(false) ? "array" : "asarray";
            return nb::borrow<Array>(numpy().attr(convert)(to_array(tensor), dtype));
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("cast", &Tensor::cast, "dtype"_a)
      .def("__eq__", &Tensor::operator==, nb::is_operator(), equality)
      .def("__hash__", &Tensor::hash)
      .def("__repr__",
           [](const Tensor& tensor) { return "<Tensor " + to_string(tensor.type()) + ">"; });

  nb::class_<SparseTensor>(module, "SparseTensor", "The elements of an array that are not zero.")
      .def_ro("values", &SparseTensor::values)
      .def_ro("indices", &SparseTensor::indices)
      .def_ro("dims", &SparseTensor::dims);

  nb::class_<AttributeReference>(module, "AttributeReference",
                                 "In a function, stands for an attribute of the calling node.")
      .def_ro("name", &AttributeReference::name);
}

}  // namespace onnx_surgeon::python
