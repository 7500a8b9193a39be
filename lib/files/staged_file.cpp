#include "files/staged_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <thread>
#include <tuple>

namespace onnx_surgeon::detail {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

std::string link_to_descriptor(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace

InterruptShield::InterruptShield() {
  ::pthread_sigmask(SIG_SETMASK, nullptr, &earlier_);
  sigemptyset(&held_);
  for (const int signal : ending_signals) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN && sigismember(&earlier_, signal) == 0) {
      sigaddset(&held_, signal);
    }
  }
  ::pthread_sigmask(SIG_BLOCK, &held_, nullptr);
}

InterruptShield::~InterruptShield() { ::pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

void InterruptShield::throw_if_interrupted() const {
  sigset_t pending;
  ::sigpending(&pending);
  for (const int signal : ending_signals) {
    if (sigismember(&held_, signal) == 1 && sigismember(&pending, signal) == 1) {
      throw Error(ErrorCode::io, "saving was interrupted");
    }
  }
}

template <class Claim>
void StagedFile::take_name(const Claim& claim) {
  static std::atomic<unsigned> counter = 0;
  while (true) {
    const auto name = folder_ / (".onnx-surgeon-" + std::to_string(::getpid()) + "-" +
                                 std::to_string(counter++) + ".tmp");
    if (claim(name.c_str())) {
      name_ = name;
      return;
    }
    if (errno != EEXIST) throw system_error("cannot write in folder " + quote(folder_.string()));
  }
}

StagedFile::StagedFile(std::filesystem::path folder)
    : folder_(std::move(folder)),
      file_(::open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)) {
  if (file_ && ::access(link_to_descriptor(file_.get()).c_str(), F_OK) == 0) return;
  take_name([&](const char* name) {
    const int number = ::open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (number >= 0) file_ = Descriptor(number);
    return number >= 0;
  });
}

StagedFile::~StagedFile() {
  if (!name_.empty()) ::unlink(name_.c_str());
}

void StagedFile::sync() const {
  if (::fsync(file_.get()) != 0 && errno != EINVAL) throw system_error("cannot write to the disk");
}

void StagedFile::inherit_from(const std::filesystem::path& old) const {
  struct stat status{};
  if (::stat(old.c_str(), &status) != 0) return;
  // The folder's default access list may grant what the old file did not.
  ::fremovexattr(file_.get(), "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t length = ::listxattr(old.c_str(), names.data(), names.size());
  for (const char* name = names.data(); name - names.data() < length;
       name += std::strlen(name) + 1) {
    const ssize_t size = ::getxattr(old.c_str(), name, value.data(), value.size());
    if (size >= 0) ::fsetxattr(file_.get(), name, value.data(), static_cast<std::size_t>(size), 0);
  }
  ::fchmod(file_.get(), status.st_mode & 0777U);
  if (::fchown(file_.get(), status.st_uid, status.st_gid) != 0) {
    std::ignore = ::fchown(file_.get(), static_cast<uid_t>(-1), status.st_gid);
  }
}

// Network file systems report a failed write only when a descriptor is closed.
void StagedFile::flush() const {
  if (const int copy = ::dup(file_.get()); copy >= 0 && ::close(copy) != 0) {
    throw system_error("cannot write");
  }
}

bool StagedFile::link_as(const char* name) const {
  const std::string source = link_to_descriptor(file_.get());
  return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

void StagedFile::replace(const std::filesystem::path& target) {
  flush();
  if (name_.empty()) {
    if (link_as(target.c_str())) return;
    take_name([&](const char* name) { return link_as(name); });
  }
  if (std::rename(name_.c_str(), target.c_str()) != 0) {
    throw system_error("cannot put " + quote(target.filename().string()) + " in place");
  }
  name_.clear();
}

bool StagedFile::claim(const std::filesystem::path& target) {
  flush();
  if (name_.empty()) {
    if (link_as(target.c_str())) return true;
    if (errno == EEXIST) return false;
    throw system_error("cannot make " + quote(target.filename().string()));
  }
  if (struct stat taken{}; ::lstat(target.c_str(), &taken) == 0) return false;
  replace(target);
  return true;
}

void StagedFile::copy_into(const std::filesystem::path& target) const {
  const Descriptor out(::open(target.c_str(), O_WRONLY | O_CLOEXEC));
  if (!out) throw system_error("cannot open it");
  const off_t size = ::lseek(file_.get(), 0, SEEK_END);
  // With the space in hand, a full disk cannot cost the old contents.
  if (::fallocate(out.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) {
    throw system_error("cannot write");
  }
  for (off_t done = 0; done < size;) {
    if (::sendfile(out.get(), file_.get(), &done, static_cast<std::size_t>(size - done)) <= 0) {
      throw system_error("cannot write");
    }
  }
  if (::ftruncate(out.get(), size) != 0) throw system_error("cannot write");
}

void sync_folder(const std::filesystem::path& folder) {
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened && ::fsync(opened.get()) != 0 && errno != EINVAL) {
    throw system_error("cannot sync the folder");
  }
}

FolderLock::FolderLock(const std::filesystem::path& folder)
    : folder_(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 10s;
  while (::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace onnx_surgeon::detail
