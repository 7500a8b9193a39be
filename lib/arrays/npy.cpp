// A .npy file is a magic word, a version, a Python dictionary as text, and the elements.

#include "onnx_surgeon/npy.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <iterator>

#include "arrays/arrays.h"
#include "onnx_surgeon/files.h"

namespace onnx_surgeon {
namespace arrays {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t npy_most_axes = 64;
constexpr std::array<std::pair<std::string_view, DataType>, 14> npy_types{{
    {"b1", DataType::boolean},
    {"i1", DataType::int8},
    {"i2", DataType::int16},
    {"i4", DataType::int32},
    {"i8", DataType::int64},
    {"u1", DataType::uint8},
    {"u2", DataType::uint16},
    {"u4", DataType::uint32},
    {"u8", DataType::uint64},
    {"f2", DataType::float16},
    {"f4", DataType::float32},
    {"f8", DataType::float64},
    {"c8", DataType::complex64},
    {"c16", DataType::complex128},
}};

struct ElementFormat {
  DataType dtype = DataType::string;
  char kind = 0;
  bool big_endian = false;
  std::size_t size = 0;
};

std::string_view skip_any(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The rest of the header from the value of `key` on.
std::string_view header_field(std::string_view header, std::string_view key) {
  const std::size_t found = header.find(key);
  if (found == std::string_view::npos) throw malformed("the header has no " + quote(key));
  return skip_any(header.substr(found + key.size()), "'\": ");
}

ElementFormat read_format(std::string_view field) {
  if (field.starts_with('[')) throw malformed("an array of records is not a tensor");
  const std::string_view descr = field.substr(0, field.find_first_of("'\""));
  const std::string_view code = skip_any(descr, "<>|=");
  if (code.starts_with('O')) {
    throw malformed("it holds pickled Python objects, which are never read")
        .hint("save an array of numbers or strings");
  }
  ElementFormat format{.kind = code.empty() ? '?' : code[0], .big_endian = descr.starts_with('>')};
  if (std::uint32_t length = 0; format.kind == 'U' || format.kind == 'S') {
    std::from_chars(code.data() + 1, code.data() + code.size(), length);
    format.size = std::size_t{length} * (format.kind == 'U' ? 4 : 1);
  }
  for (const auto& [name, dtype] : npy_types) {
    if (name != code) continue;
    format.dtype = dtype;
    format.size = bit_width(dtype) / 8;
  }
  if (format.size == 0) throw malformed("ONNX has no element type " + quote(descr.substr(0, 20)));
  return format;
}

Ints read_dims(std::string_view field) {
  if (!field.starts_with('(')) throw malformed("the shape is not a tuple");
  Ints dims;
  // Python 2 wrote an L after each size.
  for (field = skip_any(field.substr(1), " "); !field.starts_with(')');) {
    std::int64_t size = -1;
    const auto read = std::from_chars(field.data(), field.data() + field.size(), size);
    if (size < 0) throw malformed("the shape holds something that is not a size");
    if (dims.size() == npy_most_axes) throw malformed("the shape has more than 64 axes");
    dims.push_back(size);
    field = skip_any(field.substr(static_cast<std::size_t>(read.ptr - field.data())), "L, ");
  }
  return dims;
}

std::uint64_t payload_size(const Ints& dims, std::uint64_t element_size) {
  if (std::ranges::count(dims, 0) > 0) return 0;
  std::uint64_t size = element_size;
  for (const std::int64_t dim : dims) {
    if (__builtin_mul_overflow(size, static_cast<std::uint64_t>(dim), &size)) {
      throw malformed("the shape " + to_string(dims) + " is too large");
    }
  }
  return size;
}

// Copies elements whose first axis runs fastest into the order where the last one does.
void copy_from_fortran(std::string_view from, const Ints& dims, std::size_t element_size,
                       std::vector<std::byte>& to) {
  std::vector<std::size_t> strides{element_size};
  for (const std::int64_t dim : dims) {
    strides.push_back(strides.back() * static_cast<std::size_t>(dim));
  }
  Ints position(dims.size());
  for (std::size_t source = 0, target = 0; target < to.size(); target += element_size) {
    std::memcpy(&to[target], &from[source], element_size);
    for (std::size_t axis = dims.size(); axis-- > 0;) {
      source += strides[axis];
      if (++position[axis] < dims[axis]) break;
      position[axis] = 0;
      source -= strides[axis + 1];
    }
  }
}

void swap_byte_order(std::vector<std::byte>& bytes, const ElementFormat& format) {
  std::size_t word = format.kind == 'c' ? format.size / 2 : format.size;
  if (format.dtype == DataType::string) word = format.kind == 'U' ? 4 : 1;
  for (std::size_t at = 0; at < bytes.size(); at += word) {
    std::reverse(bytes.data() + at, bytes.data() + at + word);
  }
}

std::string utf8_of(std::string_view utf32) try {
  std::string text;
  for (std::size_t at = 0; at < utf32.size(); at += 4) {
    utf8::append(static_cast<char32_t>(number_at(utf32, at, 4)), std::back_inserter(text));
  }
  return text;
} catch (const utf8::invalid_code_point&) {
  throw malformed("a string holds something that is not a character");
}

std::vector<std::string> read_strings(const std::vector<std::byte>& bytes,
                                      const ElementFormat& format) {
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < bytes.size(); at += format.size) {
    const std::string_view padded(reinterpret_cast<const char*>(&bytes[at]), format.size);
    std::string& text = texts.emplace_back(format.kind == 'U' ? utf8_of(padded) : padded);
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return texts;
}

std::string npy_header(const std::string& code, const Ints& dims) {
  std::string fields = "{'descr': '<" + code + "', 'fortran_order': False, 'shape': (";
  for (const std::int64_t dim : dims) fields += std::to_string(dim) + ", ";
  fields += ")}";
  // The elements start at a multiple of 64 bytes.
  fields.append(63 - (10 + fields.size()) % 64, ' ') += '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(fields.size() % 256) +
         static_cast<char>(fields.size() / 256) + fields;
}

bool is_utf8(const std::string& text) { return utf8::is_valid(text); }

// ONNX's strings may hold any bytes, and NumPy's characters may not.
std::pair<std::string, Tensor> npy_byte_strings(const std::vector<std::string>& texts) {
  const std::size_t width = std::ranges::max_element(texts, {}, std::ranges::size)->size();
  std::vector<std::uint8_t> bytes;
  for (const std::string& text : texts) {
    bytes.insert(bytes.end(), text.begin(), text.end());
    bytes.resize(bytes.size() + width - text.size());
  }
  return {"S" + std::to_string(width), Tensor::of(bytes)};
}

// Strings are padded to one width, so they make a tensor of bytes like any other.
std::pair<std::string, Tensor> npy_elements(const Tensor& tensor) {
  for (const auto& [code, dtype] : npy_types) {
    if (dtype == tensor.dtype()) return {std::string(code), tensor};
  }
  if (tensor.dtype() != DataType::string) {
    throw Error(ErrorCode::unsupported, "NumPy has no " + to_string(tensor.dtype()));
  }
  if (!std::ranges::all_of(tensor.strings(), is_utf8)) return npy_byte_strings(tensor.strings());
  std::size_t width = 1;
  for (const std::string& text : tensor.strings())
    width = std::max(width, utf8::utf8to32(text).size());
  std::vector<std::uint32_t> characters;
  for (const std::string& text : tensor.strings()) {
    std::u32string padded = utf8::utf8to32(text);
    padded.resize(width);
    characters.insert(characters.end(), padded.begin(), padded.end());
  }
  return {"U" + std::to_string(width), Tensor::of(characters)};
}

}  // namespace

Tensor parse_npy(std::string_view bytes) {
  if (bytes.starts_with("PK")) throw malformed("it is a .npz archive, and not one array");
  if (!bytes.starts_with(npy_magic)) throw malformed("it is not a NumPy array file");
  const std::uint64_t version = number_at(bytes, 6, 1);
  if (version < 1 || version > 3) throw malformed("its .npy version is not 1, 2 or 3");
  const std::size_t length_size = version == 1 ? 2 : 4;
  const std::string_view header = slice(bytes, 8 + length_size, number_at(bytes, 8, length_size));
  const ElementFormat format = read_format(header_field(header, "descr"));
  Ints dims = read_dims(header_field(header, "shape"));
  const std::string_view payload =
      slice(bytes, 8 + length_size + header.size(), payload_size(dims, format.size));

  const auto raw = std::as_bytes(std::span(payload));
  std::vector<std::byte> elements(raw.begin(), raw.end());
  if (header_field(header, "fortran_order").starts_with("True")) {
    copy_from_fortran(payload, dims, format.size, elements);
  }
  if (format.big_endian) swap_byte_order(elements, format);
  if (format.dtype == DataType::string) {
    return Tensor::of_strings(std::move(dims), read_strings(elements, format));
  }
  return {format.dtype, std::move(dims), std::move(elements)};
}

std::string npy_bytes(const Tensor& tensor) {
  const auto [code, elements] = npy_elements(tensor);
  const auto bytes = elements.bytes();
  return npy_header(code, tensor.dims())
      .append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace arrays

bool fits_npy(DataType dtype) {
  return dtype == DataType::string || std::ranges::any_of(arrays::npy_types, [&](const auto& row) {
           return row.second == dtype;
         });
}

Tensor load_npy(const std::filesystem::path& path) {
  const std::string bytes = arrays::read_array_file(path);
  return arrays::about_file(path, [&] { return arrays::parse_npy(bytes); });
}

void save_npy(const Tensor& tensor, const std::filesystem::path& path) {
  const auto [code, elements] =
      arrays::about_file(path, [&] { return arrays::npy_elements(tensor); });
  const std::string header = arrays::npy_header(code, tensor.dims());
  write_file(path, {std::as_bytes(std::span(header)), elements.bytes()});
}

}  // namespace onnx_surgeon
