#pragma once

#include <sys/stat.h>

#include <optional>

#include "files/fault_guard.h"
#include "files/file.h"
#include "ir/storage.h"

namespace onnx_surgeon::detail {

/// A regular file, mapped for reading. Its pages count as memory only between `data` and `evict`.
/// `read` and `data` throw once the file has been written to.
class MappedFile final : public Storage {
 public:
  enum class Role { model, external_data, scratch };

  /// `path` is for messages, and for referring to external data where it is.
  MappedFile(Descriptor file, std::filesystem::path path, Role role);
  ~MappedFile() override;

  void read(std::size_t offset, std::span<std::byte> out) const override;
  const std::byte* data() const override;
  void evict(std::size_t offset, std::size_t length) const override;

  std::size_t size() const { return static_cast<std::size_t>(status_.st_size); }
  std::string_view view() const { return {reinterpret_cast<const char*>(start_), size()}; }
  const std::filesystem::path& path() const { return path_; }
  Role role() const { return role_; }
  /// Negative if it was closed to stay within the process's limit on open files.
  int descriptor() const { return file_.get(); }
  /// The device and the inode.
  std::pair<dev_t, ino_t> identity() const { return {status_.st_dev, status_.st_ino}; }
  bool is_same_file(const struct stat& other) const;
  /// Whether the path leads to this file now.
  bool is_at(const std::filesystem::path& path) const;
  /// Throws if the file has been written to since it was opened.
  void require_unchanged() const;

 private:
  [[noreturn]] void throw_changed() const;

  Descriptor file_;
  std::filesystem::path path_;
  Role role_;
  struct stat status_{};
  const std::byte* start_ = nullptr;
  std::optional<FaultGuard> guard_;
};

/// The file that holds a tensor's bytes, or null.
const MappedFile* file_of(const Tensor& tensor);

/// The same tensor, with its bytes moved from memory to a temporary file.
Tensor spilled(const Tensor& tensor);

}  // namespace onnx_surgeon::detail
