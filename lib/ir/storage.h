#pragma once

// Where a tensor's bytes are: in memory, in a file, or not computed yet.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/access.h"

namespace onnx_surgeon::detail {

class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// Copies bytes out, and keeps none in memory. Safe from several threads.
  virtual void read(std::size_t offset, std::span<std::byte> out) const = 0;
  /// All the bytes, valid while the storage lives.
  virtual const std::byte* data() const = 0;
  /// Gives back the memory that `data` brought in for a range, where it can be fetched again.
  virtual void evict(std::size_t /*offset*/, std::size_t /*size*/) const {}
  /// Whether the bytes take up memory for as long as the storage lives.
  virtual bool is_resident() const { return false; }
  /// How many computations stand between this storage and stored bytes.
  virtual int depth() const { return 0; }
};

/// Tensors up to this size hold their own bytes.
inline constexpr std::size_t small_tensor_bytes = 256;

struct TensorData {
  DataType dtype = DataType::undefined;
  Ints dims{};
  std::size_t size = 0;
  std::size_t byte_size = 0;
  /// The bytes are `own` if there is no storage.
  std::vector<std::byte> own{};
  std::shared_ptr<const Storage> storage{};
  std::size_t offset = 0;
  std::shared_ptr<const std::vector<std::string>> strings{};
  /// The name of a tensor in an attribute. A weight goes by its value's name.
  std::string name{};
  std::string extra{};
};

inline const TensorData& data_of(const Tensor& tensor) { return *Access::data(tensor); }

/// A tensor's description, with no bytes yet. Throws if a size is negative or the count too large.
std::shared_ptr<TensorData> describe_tensor(DataType dtype, Ints dims);

/// `tensor`, with the documentation of `old` if it has none.
Tensor with_notes_of(const Tensor& old, const Tensor& tensor);

/// Throws unless `tensor.is_plain()`.
void require_plain(const Tensor& tensor);

}  // namespace onnx_surgeon::detail
