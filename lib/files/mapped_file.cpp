#include "files/mapped_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

namespace onnx_surgeon::detail {
namespace {

/// Some models keep each weight in a file of its own. A mapping outlives its descriptor.
constexpr int most_open_files = 200;
std::atomic<int> open_files = 0;

/// Files are stamped by a clock that ticks every few milliseconds, so a write in the same tick as
/// the last one would go unnoticed.
void wait_for_next_tick(const timespec& stamp) {
  constexpr long longest_tick = 10'000'000;
  timespec now{};
  while (::clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && now.tv_sec == stamp.tv_sec &&
         now.tv_nsec <= stamp.tv_nsec && stamp.tv_nsec - now.tv_nsec < longest_tick) {
    ::usleep(500);
  }
}

}  // namespace

MappedFile::MappedFile(Descriptor file, std::filesystem::path path, Role role)
    : path_(std::move(path)), role_(role) {
  if (::fstat(file.get(), &status_) != 0) throw system_error("cannot examine the file");
  if (role != Role::scratch) wait_for_next_tick(status_.st_mtim);
  if (size() > 0) {
    void* start = ::mmap(nullptr, size(), PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) throw system_error("cannot map the file");
    start_ = static_cast<const std::byte*>(start);
    guard_.emplace(start_, size());
  }
  if (open_files < most_open_files) {
    ++open_files;
    file_ = std::move(file);
  }
}

MappedFile::~MappedFile() {
  if (file_) --open_files;
  guard_.reset();
  if (start_) ::munmap(const_cast<std::byte*>(start_), size());
}

void MappedFile::read(std::size_t offset, std::span<std::byte> out) const {
  if (!file_) {
    std::memcpy(out.data(), start_ + offset, out.size());
    evict(offset, out.size());
    return require_unchanged();
  }
  while (!out.empty()) {
    const ssize_t done = ::pread(file_.get(), out.data(), out.size(), static_cast<off_t>(offset));
    if (done == 0) throw_changed();
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) throw system_error("cannot read " + quote(path_.string()));
    offset += static_cast<std::size_t>(done);
    out = out.subspan(static_cast<std::size_t>(done));
  }
  require_unchanged();
}

const std::byte* MappedFile::data() const {
  require_unchanged();
  return start_;
}

void MappedFile::evict(std::size_t offset, std::size_t length) const {
  // The kernel maps whole blocks around a page that is touched.
  constexpr std::size_t block = std::size_t{1} << 21U;
  const std::size_t first = offset / block * block;
  const std::size_t end = std::min(size(), (offset + length + block - 1) / block * block);
  if (end > first) ::madvise(const_cast<std::byte*>(start_) + first, end - first, MADV_DONTNEED);
}

bool MappedFile::is_same_file(const struct stat& other) const {
  return other.st_dev == status_.st_dev && other.st_ino == status_.st_ino;
}

bool MappedFile::is_at(const std::filesystem::path& path) const {
  struct stat now{};
  return ::stat(path.c_str(), &now) == 0 && is_same_file(now);
}

void MappedFile::require_unchanged() const {
  if (role_ == Role::scratch) return;
  if (guard_ && guard_->faulted()) throw_changed();
  struct stat now{};
  const int failed = file_ ? ::fstat(file_.get(), &now) : ::stat(path_.c_str(), &now);
  if (failed != 0 || !is_same_file(now)) return;
  if (now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec) {
    throw_changed();
  }
}

void MappedFile::throw_changed() const {
  throw Error(ErrorCode::io, (path_.empty() ? "the input" : quote(path_.string())) +
                                 " was changed or cut short while it was being read")
      .hint("let whatever writes it finish, then load the model again");
}

const MappedFile* file_of(const Tensor& tensor) {
  return dynamic_cast<const MappedFile*>(data_of(tensor).storage.get());
}

Tensor spilled(const Tensor& tensor) {
  Descriptor file = anonymous_file();
  write_all(file.get(), tensor.bytes());
  auto moved = std::make_shared<TensorData>(data_of(tensor));
  moved->storage = std::make_shared<MappedFile>(std::move(file), "", MappedFile::Role::scratch);
  moved->offset = 0;
  return Access::handle(std::move(moved));
}

}  // namespace onnx_surgeon::detail
