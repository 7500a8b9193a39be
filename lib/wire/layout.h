#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon::detail {

class MappedFile;

/// The contents of a file, with the weights in it still where they are.
class Layout {
 public:
  /// An open length-delimited field.
  struct Mark {
    std::size_t position;
    std::size_t holes;
    std::uint64_t size;
  };

  std::uint64_t size() const { return text_.size() + hole_bytes_; }

  void raw(std::string_view bytes) { text_ += bytes; }
  void raw(const Tensor& tensor);
  void pad_to(std::size_t alignment);

  void tag(unsigned field, unsigned wire_type) { varint((field << 3U) | wire_type); }
  void integer(unsigned field, std::int64_t value);
  void real(unsigned field, float value);
  void bytes(unsigned field, std::string_view value);
  void bytes(unsigned field, const Tensor& tensor);
  /// Nothing, if `value` is empty.
  void text(unsigned field, std::string_view value) {
    if (!value.empty()) bytes(field, value);
  }
  /// The field holds whatever `fill` adds.
  template <class Fill>
  void message(unsigned field, const Fill& fill) {
    const Mark mark = open(field);
    fill();
    close(mark);
  }

  std::string to_string() const;
  /// Whether the file has exactly these bytes. `on_block` is called now and then, and may throw.
  bool equals(const MappedFile& file, const std::function<void()>& on_block) const;
  /// Writes an empty regular file on several threads, or anything else in order. `on_progress` is
  /// called on this thread with the bytes written so far, and may throw to stop.
  void write(int descriptor, bool is_new_file,
             const std::function<void(std::uint64_t)>& on_progress) const;

 private:
  /// A tensor that stands before byte number `position` of the text.
  struct Hole {
    std::size_t position;
    /// The bytes of the holes before it.
    std::uint64_t earlier;
    Tensor tensor;

    std::uint64_t start() const { return position + earlier; }
    std::uint64_t end() const { return start() + tensor.byte_size(); }
  };

  void varint(std::uint64_t value);
  Mark open(unsigned field);
  void close(const Mark& mark);
  /// The first hole that ends after `offset`.
  std::vector<Hole>::const_iterator hole_from(std::uint64_t offset) const;
  void read(std::uint64_t offset, std::span<std::byte> out) const;
  /// Has the kernel copy what it can of a range that lies in one stored weight, and says how much.
  std::size_t copy_directly(int descriptor, std::uint64_t offset, std::size_t length) const;
  /// Where to cut the file into blocks.
  std::vector<std::uint64_t> block_edges() const;

  std::string text_;
  std::vector<Hole> holes_;
  std::uint64_t hole_bytes_ = 0;
};

}  // namespace onnx_surgeon::detail
