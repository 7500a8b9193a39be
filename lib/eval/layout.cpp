#include "eval/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "onnx_surgeon/limits.h"
#include "onnx_surgeon/shapes.h"

namespace onnx_surgeon::eval {
namespace {

/// An empty tensor costs no bytes, yet kernels loop over its other dimensions.
constexpr std::size_t max_empty_extent = std::size_t{1} << 24U;

}  // namespace

std::size_t element_count(const Ints& dims) {
  require(dims.size() <= limits::rank, "a tensor has too many dimensions");
  std::int64_t extent = 1;
  bool empty = false;
  for (const std::int64_t dim : dims) {
    require(dim >= 0, "a dimension is negative");
    empty = empty || dim == 0;
    extent = checked_multiply(extent, std::max<std::int64_t>(dim, 1));
  }
  require(std::cmp_less_equal(extent, empty ? max_empty_extent : limits::elements),
          "a shape is too large");
  return empty ? 0 : static_cast<std::size_t>(extent);
}

std::int64_t product(const Ints& dims, std::size_t first, std::size_t last) {
  std::int64_t result = 1;
  for (std::size_t i = first; i < last; ++i) result *= dims[i];
  return result;
}

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_add_overflow(a, b, &result), "an integer overflows");
  return result;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "an integer overflows");
  return result;
}

std::size_t axis_in(std::int64_t axis, std::size_t rank) {
  const auto found = normalize_axis(axis, rank);
  if (!found) refuse("an axis is out of range");
  return *found;
}

std::vector<std::size_t> axes_in(const Ints& axes, std::size_t rank) {
  require(rank <= limits::rank, "a tensor has too many dimensions");
  std::vector<std::size_t> result;
  result.reserve(std::min(axes.size(), rank));
  for (const std::int64_t axis : axes) {
    const std::size_t found = axis_in(axis, rank);
    require(std::find(result.begin(), result.end(), found) == result.end(), "an axis is repeated");
    result.push_back(found);
  }
  return result;
}

std::int64_t index_in(std::int64_t index, std::int64_t size) {
  const auto found = normalize_axis(index, static_cast<std::size_t>(size));
  if (!found) refuse("an index is out of range");
  return static_cast<std::int64_t>(*found);
}

Ints counting(std::size_t count) {
  Ints result(count);
  std::iota(result.begin(), result.end(), 0);
  return result;
}

Ints part(const Ints& dims, std::size_t first, std::size_t last) {
  return {dims.data() + first, dims.data() + last};
}

Ints joined(Ints front, const Ints& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Ints strides_of(const Ints& dims) {
  Ints strides(dims.size(), 1);
  for (std::size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

Ints broadcast_dims(const Ints& a, const Ints& b) {
  Ints result = a.size() >= b.size() ? a : b;
  const Ints& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& dim = result[result.size() - shorter.size() + i];
    require(dim == shorter[i] || dim == 1 || shorter[i] == 1, "the shapes do not broadcast");
    if (dim == 1) dim = shorter[i];
  }
  return result;
}

Ints broadcast_strides(const Ints& dims, const Ints& target) {
  require(dims.size() <= target.size(), "the shapes do not broadcast");
  Ints strides(target.size(), 0);
  std::int64_t stride = 1;
  for (std::size_t i = dims.size(); i-- > 0;) {
    if (dims[i] == 1) continue;
    const std::size_t axis = target.size() - dims.size() + i;
    require(dims[i] == target[axis], "the shapes do not broadcast");
    strides[axis] = stride;
    stride *= dims[i];
  }
  return strides;
}

bool advance(Ints& index, const Ints& dims) {
  for (std::size_t i = index.size(); i-- > 0;) {
    if (++index[i] < dims[i]) return true;
    index[i] = 0;
  }
  return false;
}

Walk::Walk(const Ints& dims, std::initializer_list<const Ints*> strides) {
  for (std::size_t i = 0; i < dims.size(); ++i) {
    done_ = done_ || dims[i] == 0;
    if (dims[i] <= 1) continue;
    Axis axis{.size = dims[i]};
    bool continues = true;
    std::size_t operand = 0;
    for (const Ints* each : strides) {
      axis.strides[operand] = (*each)[i];
      continues = continues && inner_.strides[operand] == (*each)[i] * dims[i];
      ++operand;
    }
    if (continues) {
      axis.size *= inner_.size;
    } else if (inner_.size > 1) {
      outer_.push_back(inner_);
    }
    inner_ = axis;
  }
}

void Walk::next() {
  for (std::size_t i = outer_.size(); i-- > 0;) {
    Axis& axis = outer_[i];
    const bool wraps = ++axis.position == axis.size;
    const std::int64_t steps = wraps ? 1 - axis.size : 1;
    for (std::size_t k = 0; k < max_operands; ++k) offsets_[k] += steps * axis.strides[k];
    if (!wraps) return;
    axis.position = 0;
  }
  done_ = true;
}

}  // namespace onnx_surgeon::eval
