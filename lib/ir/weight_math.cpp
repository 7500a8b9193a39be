// Elementwise work on tensors of any size, a chunk at a time.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>

#include "ir/numeric.h"
#include "ir/parallel.h"
#include "ir/storage.h"
#include "onnx_surgeon/computed_tensor.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

/// A chunk of doubles, and its result, fit in a core's second-level cache.
constexpr std::size_t chunk_elements = std::size_t{1} << 15U;
/// What one thread takes at a time.
constexpr std::size_t task_elements = std::size_t{1} << 20U;
/// Smaller results are computed at once.
constexpr std::size_t deferred_bytes = std::size_t{1} << 14U;
/// Reading goes through every deferred step, so a long chain of them is cut short.
constexpr int deepest_deferral = 8;

std::size_t width_of(DataType dtype) { return bit_width(dtype) / 8; }

/// Room for `count` elements of any plain type, not cleared.
std::unique_ptr<double[]> scratch_for(std::size_t count) {
  return std::make_unique_for_overwrite<double[]>(count);
}

void read_as(const Tensor& tensor, std::size_t first, std::size_t count, DataType dtype,
             void* out) {
  const std::size_t width = width_of(tensor.dtype());
  if (dtype == tensor.dtype()) {
    return tensor.read(first * width, {static_cast<std::byte*>(out), count * width});
  }
  const auto scratch = scratch_for(count);
  auto* in = reinterpret_cast<std::byte*>(scratch.get());
  tensor.read(first * width, {in, count * width});
  convert_elements(tensor.dtype(), in, dtype, static_cast<std::byte*>(out), count);
}

class DeferredStorage final : public Storage {
 public:
  DeferredStorage(ChunkFunction compute, std::size_t width, std::size_t byte_size, int depth)
      : compute_(std::move(compute)), width_(width), byte_size_(byte_size), depth_(depth) {}

  void read(std::size_t offset, std::span<std::byte> out) const override {
    while (!out.empty()) {
      const std::size_t skipped = offset % width_;
      std::size_t size = std::min(out.size() / width_, chunk_elements) * width_;
      if (skipped == 0 && size > 0) {
        compute_(offset / width_, size / width_, out.data());
      } else {
        std::array<std::byte, sizeof(double)> element{};
        compute_(offset / width_, 1, element.data());
        size = std::min(out.size(), width_ - skipped);
        std::memcpy(out.data(), element.data() + skipped, size);
      }
      offset += size;
      out = out.subspan(size);
    }
  }

  const std::byte* data() const override {
    std::call_once(once_, [&] { computed_ = compute_all(); });
    return computed_.data();
  }

  int depth() const override { return depth_; }

  std::vector<std::byte> compute_all() const {
    std::vector<std::byte> bytes(byte_size_);
    const std::size_t task = task_elements * width_;
    parallel_for((byte_size_ + task - 1) / task, [&](std::size_t index, unsigned) {
      const std::size_t at = index * task;
      read(at, std::span(bytes).subspan(at, std::min(task, byte_size_ - at)));
    });
    return bytes;
  }

 private:
  ChunkFunction compute_;
  std::size_t width_;
  std::size_t byte_size_;
  int depth_;
  mutable std::once_flag once_;
  mutable std::vector<std::byte> computed_;
};

Tensor derive(const Tensor& source, DataType dtype, ChunkFunction compute) {
  const auto& storage = data_of(source).storage;
  const int depth = 1 + (storage ? storage->depth() : 0);
  const std::size_t byte_size = source.size() * width_of(dtype);
  if (byte_size < deferred_bytes) {
    std::vector<std::byte> bytes(byte_size);
    if (byte_size > 0) compute(0, source.size(), bytes.data());
    return with_notes_of(source, Tensor(dtype, source.dims(), std::move(bytes)));
  }
  auto deferred =
      std::make_shared<DeferredStorage>(std::move(compute), width_of(dtype), byte_size, depth);
  if (depth > deepest_deferral) {
    return with_notes_of(source, Tensor(dtype, source.dims(), deferred->compute_all()));
  }
  auto result = describe_tensor(dtype, source.dims());
  result->storage = std::move(deferred);
  result->extra = data_of(source).extra;
  return Access::handle(std::move(result));
}

void multiply(double* values, std::size_t count, double factor) {
  for (std::size_t i = 0; i < count; ++i) values[i] *= factor;
}

void multiply(double* values, const double* factors, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) values[i] *= factors[i];
}

template <class Real>
ChunkFunction scaling(const Tensor& source, const std::vector<double>& exact, std::size_t run) {
  std::vector<Real> factors(exact.begin(), exact.end());
  // Short runs are spelt out, so that the loop is over long stretches either way.
  if (run > 1 && run < 32) {
    factors.clear();
    for (const double factor : exact) factors.insert(factors.end(), run, static_cast<Real>(factor));
    run = 1;
  }
  return [source, factors = std::move(factors), run](std::size_t first, std::size_t count,
                                                     std::byte* out) {
    using detail::multiply;
    using onnx_surgeon::multiply;
    const auto values = std::make_unique_for_overwrite<Real[]>(count);
    read_as(source, first, count, data_type_of<Real>(), values.get());
    for (std::size_t at = 0, size = 0; at < count; at += size) {
      const std::size_t factor = (first + at) / run % factors.size();
      size = std::min(count - at, run == 1 ? factors.size() - factor : run - (first + at) % run);
      if (run == 1) {
        multiply(values.get() + at, factors.data() + factor, size);
      } else {
        multiply(values.get() + at, size, factors[factor]);
      }
    }
    convert_elements(data_type_of<Real>(), reinterpret_cast<const std::byte*>(values.get()),
                     source.dtype(), out, count);
  };
}

double largest_in_chunk(const Tensor& tensor, std::size_t first, std::size_t count) {
  if (is_floating(tensor.dtype()) && tensor.dtype() != DataType::float64) {
    const auto values = std::make_unique_for_overwrite<float[]>(count);
    read_as(tensor, first, count, DataType::float32, values.get());
    return largest_finite(values.get(), count);
  }
  const auto values = scratch_for(count);
  read_as(tensor, first, count, DataType::float64, values.get());
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isfinite(values[i])) largest = std::max(largest, std::abs(values[i]));
  }
  return largest;
}

}  // namespace

Tensor computed_tensor(DataType dtype, Ints dims, ChunkFunction compute) {
  if (!is_plain_type(dtype))
    throw Error(ErrorCode::unsupported, "elements of " + to_string(dtype) + " cannot be computed");
  auto result = describe_tensor(dtype, std::move(dims));
  auto deferred =
      std::make_shared<DeferredStorage>(std::move(compute), width_of(dtype), result->byte_size, 1);
  if (result->byte_size < deferred_bytes) return {dtype, result->dims, deferred->compute_all()};
  result->storage = std::move(deferred);
  return Access::handle(std::move(result));
}

Tensor Tensor::cast(DataType target) const {
  if (target == dtype()) return *this;
  require_plain(*this);
  if (!is_plain_type(target)) {
    throw Error(ErrorCode::unsupported, "elements cannot be converted to " + to_string(target));
  }
  return derive(*this, target,
                [source = *this, target](std::size_t first, std::size_t count, std::byte* out) {
                  read_as(source, first, count, target, out);
                });
}

Tensor Tensor::scaled(std::vector<double> factors, std::size_t run) const {
  require_plain(*this);
  if (!is_floating(dtype()) || factors.empty() || run == 0) {
    throw Error(ErrorCode::invalid_argument,
                "scaling needs a floating-point tensor, a factor, and a run of at least 1");
  }
  return derive(*this, dtype(),
                dtype() == DataType::float64 ? scaling<double>(*this, factors, run)
                                             : scaling<float>(*this, factors, run));
}

double Tensor::largest_magnitude() const {
  require_plain(*this);
  std::array<double, most_workers> largest{};
  parallel_for(
      (size() + task_elements - 1) / task_elements, [&](std::size_t task, unsigned worker) {
        const std::size_t end = std::min(size(), (task + 1) * task_elements);
        for (std::size_t at = task * task_elements; at < end; at += chunk_elements) {
          const double found = largest_in_chunk(*this, at, std::min(chunk_elements, end - at));
          largest.at(worker) = std::max(largest.at(worker), found);
        }
      });
  return *std::ranges::max_element(largest);
}

}  // namespace onnx_surgeon
