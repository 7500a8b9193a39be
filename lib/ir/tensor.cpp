#include <algorithm>
#include <array>
#include <cstring>

#include "ir/numeric.h"
#include "ir/storage.h"
#include "onnx_surgeon/limits.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

class MemoryStorage final : public Storage {
 public:
  explicit MemoryStorage(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}
  void read(std::size_t offset, std::span<std::byte> out) const override {
    std::memcpy(out.data(), bytes_.data() + offset, out.size());
  }
  const std::byte* data() const override { return bytes_.data(); }
  bool is_resident() const override { return true; }

 private:
  std::vector<std::byte> bytes_;
};

std::size_t hash_bytes(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

bool same_bytes(const Tensor& a, const Tensor& b) {
  const TensorData& x = data_of(a);
  const TensorData& y = data_of(b);
  if (!x.storage && !y.storage) return x.own == y.own;
  if (x.storage == y.storage && x.offset == y.offset) return true;
  const std::size_t chunk = std::min<std::size_t>(a.byte_size(), 1U << 16U);
  std::vector<std::byte> buffer(2 * chunk);
  for (std::size_t at = 0; at < a.byte_size(); at += chunk) {
    const std::size_t size = std::min(chunk, a.byte_size() - at);
    a.read(at, {buffer.data(), size});
    b.read(at, {buffer.data() + chunk, size});
    if (std::memcmp(buffer.data(), buffer.data() + chunk, size) != 0) return false;
  }
  return true;
}

// Rules read small constants all the time, so those are spared a tensor in between.
template <class T>
std::vector<T> converted(const Tensor& tensor) {
  const TensorData& data = data_of(tensor);
  if (data.storage || data.size == 0 || !tensor.is_plain()) {
    return tensor.cast(data_type_of<T>()).template values<T>();
  }
  std::vector<T> values(data.size);
  convert_elements(data.dtype, data.own.data(), data_type_of<T>(),
                   reinterpret_cast<std::byte*>(values.data()), values.size());
  return values;
}

[[noreturn]] void throw_wrong_size(const TensorData& tensor, std::size_t needed, std::size_t given,
                                   const std::string& unit) {
  throw Error(ErrorCode::shape_mismatch, to_string(tensor.dtype) + to_string(tensor.dims) +
                                             " needs " + std::to_string(needed) + " " + unit +
                                             ", but has " + std::to_string(given));
}

}  // namespace

std::shared_ptr<TensorData> detail::describe_tensor(DataType dtype, Ints dims) {
  if (dims.size() > limits::rank) {
    throw Error(ErrorCode::limit_exceeded,
                "a tensor has more than " + std::to_string(limits::rank) + " dimensions");
  }
  // Zeros are left out of the product, so that no stride of an empty tensor can overflow either.
  std::size_t size = 1;
  bool empty = false;
  for (const std::int64_t dim : dims) {
    if (dim < 0) {
      throw Error(ErrorCode::invalid_model, "tensor shape " + to_string(dims) + " is negative");
    }
    empty = empty || dim == 0;
    if (__builtin_mul_overflow(size, std::max<std::int64_t>(dim, 1), &size) ||
        size > limits::elements) {
      throw Error(ErrorCode::limit_exceeded,
                  "tensor shape " + to_string(dims) + " has too many elements (the limit is 2^48)");
    }
  }
  auto tensor = std::make_shared<TensorData>();
  tensor->dtype = dtype;
  tensor->dims = std::move(dims);
  tensor->size = empty ? 0 : size;
  tensor->byte_size = (tensor->size * bit_width(dtype) + 7) / 8;
  return tensor;
}

Tensor detail::with_notes_of(const Tensor& old, const Tensor& tensor) {
  if (data_of(old).extra.empty() || !data_of(tensor).extra.empty()) return tensor;
  auto copy = std::make_shared<TensorData>(data_of(tensor));
  copy->extra = data_of(old).extra;
  return Access::handle(std::move(copy));
}

void detail::require_plain(const Tensor& tensor) {
  if (tensor.is_plain()) return;
  throw Error(ErrorCode::unsupported,
              "elements of type " + to_string(tensor.dtype()) + " cannot be converted");
}

Tensor::Tensor(DataType dtype, Ints dims, std::vector<std::byte> bytes) {
  if (bit_width(dtype) == 0) {
    throw Error(ErrorCode::invalid_argument,
                "a tensor of type " + to_string(dtype) + " cannot be made from bytes");
  }
  auto tensor = describe_tensor(dtype, std::move(dims));
  if (bytes.size() != tensor->byte_size) {
    throw_wrong_size(*tensor, tensor->byte_size, bytes.size(), "bytes");
  }
  if (bytes.size() <= small_tensor_bytes) {
    tensor->own = std::move(bytes);
  } else {
    tensor->storage = std::make_shared<MemoryStorage>(std::move(bytes));
  }
  data_ = std::move(tensor);
}

Tensor Tensor::of_strings(Ints dims, std::vector<std::string> values) {
  auto tensor = describe_tensor(DataType::string, std::move(dims));
  if (values.size() != tensor->size)
    throw_wrong_size(*tensor, tensor->size, values.size(), "strings");
  for (const std::string& value : values) tensor->byte_size += value.size();
  tensor->strings = std::make_shared<std::vector<std::string>>(std::move(values));
  return Tensor(std::move(tensor));
}

Tensor Tensor::of_doubles(DataType dtype, Ints dims, const std::vector<double>& values) {
  if (!is_plain_type(dtype)) {
    throw Error(ErrorCode::unsupported, "numbers cannot be converted to " + to_string(dtype));
  }
  std::vector<std::byte> bytes(values.size() * bit_width(dtype) / 8);
  convert_elements(DataType::float64, reinterpret_cast<const std::byte*>(values.data()), dtype,
                   bytes.data(), values.size());
  return {dtype, std::move(dims), std::move(bytes)};
}

DataType Tensor::dtype() const { return data_->dtype; }
const Ints& Tensor::dims() const { return data_->dims; }
Type Tensor::type() const { return {dtype(), Shape(dims().begin(), dims().end())}; }
std::size_t Tensor::size() const { return data_->size; }
std::size_t Tensor::byte_size() const { return data_->byte_size; }
bool Tensor::is_plain() const { return is_plain_type(dtype()); }

std::span<const std::byte> Tensor::bytes() const {
  if (!data_->storage) return data_->own;
  return {data_->storage->data() + data_->offset, data_->byte_size};
}

void Tensor::read(std::size_t offset, std::span<std::byte> out) const {
  if (out.empty()) return;
  if (data_->strings || offset > byte_size() || out.size() > byte_size() - offset) {
    throw Error(ErrorCode::invalid_argument, "a read goes past the bytes of " + to_string(type()));
  }
  if (data_->storage) return data_->storage->read(data_->offset + offset, out);
  std::memcpy(out.data(), data_->own.data() + offset, out.size());
}

const std::vector<std::string>& Tensor::strings() const {
  require(DataType::string);
  return *data_->strings;
}

void Tensor::require(DataType wanted) const {
  if (dtype() == wanted) return;
  throw Error(ErrorCode::shape_mismatch,
              "the tensor holds " + to_string(dtype()) + ", not " + to_string(wanted));
}

std::vector<double> Tensor::to_doubles() const { return converted<double>(*this); }

Ints Tensor::to_ints() const {
  if (!is_integer(dtype()) && dtype() != DataType::boolean) require(DataType::int64);
  return converted<std::int64_t>(*this);
}

Tensor Tensor::reshaped(Ints dims) const {
  if (dims == this->dims()) return *this;
  auto tensor = describe_tensor(dtype(), std::move(dims));
  if (tensor->size != size()) throw_wrong_size(*tensor, tensor->size, size(), "elements");
  tensor->byte_size = data_->byte_size;
  tensor->own = data_->own;
  tensor->storage = data_->storage;
  tensor->offset = data_->offset;
  tensor->strings = data_->strings;
  return Tensor(std::move(tensor));
}

bool Tensor::operator==(const Tensor& other) const {
  if (data_ == other.data_) return true;
  if (dtype() != other.dtype() || dims() != other.dims() || byte_size() != other.byte_size()) {
    return false;
  }
  if (data_->strings) return strings() == other.strings();
  // The elements of a type newer than this release may be among the unknown fields.
  if (bit_width(dtype()) == 0 && data_->extra != other.data_->extra) return false;
  return same_bytes(*this, other);
}

std::size_t Tensor::hash() const {
  std::size_t result =
      hash_bytes(std::as_bytes(std::span(dims()))) * 31 + static_cast<std::size_t>(dtype());
  if (data_->strings) {
    for (const std::string& text : strings()) result = result * 31 + std::hash<std::string>()(text);
    return result;
  }
  if (byte_size() <= small_tensor_bytes && !data_->storage) return result ^ hash_bytes(data_->own);
  // Weights that agree at the start are often constant there, so a long one is sampled thrice.
  std::array<std::byte, 4096> buffer;
  constexpr std::size_t sample_bytes = 512;
  const auto sample =
      std::span(buffer).first(byte_size() <= buffer.size() ? byte_size() : sample_bytes);
  const std::size_t last = byte_size() - sample.size();
  read(0, sample);
  result ^= hash_bytes(sample);
  for (const std::size_t offset : {last / 2, last}) {
    if (last == 0) break;
    read(offset, sample);
    result = result * 31 + hash_bytes(sample);
  }
  return result;
}

}  // namespace onnx_surgeon
