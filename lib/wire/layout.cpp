#include "wire/layout.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <tuple>

#include "files/mapped_file.h"
#include "ir/parallel.h"
#include "wire/wire.h"

namespace onnx_surgeon::detail {
namespace {

/// Small enough to stay in the cache between being computed and being written.
constexpr std::size_t buffer_bytes = std::size_t{1} << 19U;
constexpr std::size_t block_bytes = std::size_t{1} << 23U;
constexpr std::size_t page_bytes = 4096;

struct EncodedVarint {
  explicit EncodedVarint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes.at(size++) = static_cast<char>(value | 0x80U);
    bytes.at(size++) = static_cast<char>(value);
  }
  std::array<char, 10> bytes{};
  std::size_t size = 0;
};

}  // namespace

void Layout::varint(std::uint64_t value) {
  if (value < 0x80) return text_.push_back(static_cast<char>(value));
  const EncodedVarint encoded(value);
  text_.append(encoded.bytes.data(), encoded.size);
}

void Layout::raw(const Tensor& tensor) {
  if (const TensorData& data = data_of(tensor); !data.storage) {
    return raw({reinterpret_cast<const char*>(data.own.data()), data.own.size()});
  }
  holes_.push_back({text_.size(), hole_bytes_, tensor});
  hole_bytes_ += tensor.byte_size();
}

void Layout::pad_to(std::size_t alignment) {
  text_.append((alignment - size() % alignment) % alignment, '\0');
}

void Layout::integer(unsigned field, std::int64_t value) {
  tag(field, static_cast<unsigned>(WireType::varint));
  varint(static_cast<std::uint64_t>(value));
}

void Layout::real(unsigned field, float value) {
  tag(field, static_cast<unsigned>(WireType::fixed32));
  const auto bits = std::bit_cast<std::array<char, 4>>(value);
  text_.append(bits.data(), bits.size());
}

void Layout::bytes(unsigned field, std::string_view value) {
  tag(field, static_cast<unsigned>(WireType::bytes));
  varint(value.size());
  raw(value);
}

void Layout::bytes(unsigned field, const Tensor& tensor) {
  tag(field, static_cast<unsigned>(WireType::bytes));
  varint(tensor.byte_size());
  raw(tensor);
}

// The length is not known yet, so one byte is set aside, and widened on closing if it must be.
Layout::Mark Layout::open(unsigned field) {
  tag(field, static_cast<unsigned>(WireType::bytes));
  text_.push_back('\0');
  return {text_.size() - 1, holes_.size(), size()};
}

void Layout::close(const Mark& mark) {
  const EncodedVarint length(size() - mark.size);
  text_[mark.position] = length.bytes[0];
  if (length.size == 1) return;
  text_.insert(mark.position + 1, &length.bytes[1], length.size - 1);
  for (std::size_t i = mark.holes; i < holes_.size(); ++i) holes_[i].position += length.size - 1;
}

std::vector<Layout::Hole>::const_iterator Layout::hole_from(std::uint64_t offset) const {
  return std::ranges::upper_bound(holes_, offset, {}, &Hole::end);
}

void Layout::read(std::uint64_t offset, std::span<std::byte> out) const {
  for (auto hole = hole_from(offset); !out.empty();) {
    const bool is_past_holes = hole == holes_.end();
    std::size_t length = out.size();
    if (is_past_holes || offset < hole->start()) {
      if (!is_past_holes) length = std::min(length, hole->start() - offset);
      std::memcpy(out.data(), &text_[offset - (is_past_holes ? hole_bytes_ : hole->earlier)],
                  length);
    } else {
      length = std::min(length, hole->end() - offset);
      hole->tensor.read(offset - hole->start(), out.first(length));
      ++hole;
    }
    offset += length;
    out = out.subspan(length);
  }
}

std::string Layout::to_string() const {
  if (holes_.empty()) return text_;
  std::string result(size(), '\0');
  read(0, std::as_writable_bytes(std::span(result)));
  return result;
}

bool Layout::equals(const MappedFile& file, const std::function<void()>& on_block) const {
  if (file.size() != size()) return false;
  std::atomic<bool> differs = false;
  std::array<std::vector<std::byte>, most_workers> buffers;
  parallel_for((size() + buffer_bytes - 1) / buffer_bytes, [&](std::size_t block, unsigned worker) {
    if (differs) return;
    if (worker == 0) on_block();
    const std::size_t at = block * buffer_bytes;
    const std::size_t length = std::min(buffer_bytes, size() - at);
    std::vector<std::byte>& buffer = buffers.at(worker);
    buffer.resize(2 * length);
    read(at, {buffer.data(), length});
    file.read(at, {&buffer[length], length});
    if (std::memcmp(buffer.data(), &buffer[length], length) != 0) differs = true;
  });
  return !differs;
}

std::size_t Layout::copy_directly(int descriptor, std::uint64_t offset, std::size_t length) const {
  const auto hole = hole_from(offset);
  if (hole == holes_.end() || offset < hole->start() || offset + length > hole->end()) return 0;
  const MappedFile* file = file_of(hole->tensor);
  if (!file || file->descriptor() < 0) return 0;
  auto from = static_cast<off_t>(data_of(hole->tensor).offset + offset - hole->start());
  auto to = static_cast<off_t>(offset);
  // The kernel can share or copy whole pages. Where they do not line up, two threads that read and
  // write are half as fast again.
  if ((from - to) % static_cast<off_t>(page_bytes) != 0) return 0;
  // After any failure plain writes take over, and report it if it is real.
  const ssize_t done = ::copy_file_range(file->descriptor(), &from, descriptor, &to, length, 0);
  return static_cast<std::size_t>(std::max<ssize_t>(done, 0));
}

std::vector<std::uint64_t> Layout::block_edges() const {
  std::vector<std::uint64_t> edges{0};
  const auto reach = [&](std::uint64_t end) {
    while (edges.back() < end) edges.push_back(std::min(end, edges.back() + block_bytes));
  };
  for (const Hole& hole : holes_) {
    if (hole.tensor.byte_size() < buffer_bytes) continue;
    reach((hole.start() + page_bytes - 1) / page_bytes * page_bytes);
    reach(hole.end() / page_bytes * page_bytes);
  }
  reach(size());
  return edges;
}

void Layout::write(int descriptor, bool is_new_file,
                   const std::function<void(std::uint64_t)>& on_progress) const {
  const auto edges = block_edges();
  std::array<std::unique_ptr<std::byte[]>, most_workers> buffers;
  std::atomic<std::uint64_t> written = 0;
  const auto write_block = [&](std::size_t block, unsigned worker) {
    std::uint64_t at = edges[block];
    const std::uint64_t end = edges[block + 1];
    if (is_new_file) at += copy_directly(descriptor, at, end - at);
    auto& buffer = buffers.at(worker);
    if (!buffer) buffer = std::make_unique_for_overwrite<std::byte[]>(buffer_bytes);
    for (; at < end; at += buffer_bytes) {
      const std::span piece(buffer.get(), std::min<std::uint64_t>(buffer_bytes, end - at));
      read(at, piece);
      write_all(descriptor, piece, is_new_file ? static_cast<std::int64_t>(at) : -1);
    }
    written += end - edges[block];
    if (worker == 0) on_progress(written);
  };
  if (is_new_file) {
    // Reserving the space makes the writes a fifth quicker. If it fails, they find out why.
    if (size() > block_bytes)
      std::ignore = ::fallocate(descriptor, 0, 0, static_cast<off_t>(size()));
    parallel_for(edges.size() - 1, write_block);
  } else {
    for (std::size_t block = 0; block + 1 < edges.size(); ++block) write_block(block, 0);
  }
  on_progress(size());
}

}  // namespace onnx_surgeon::detail
