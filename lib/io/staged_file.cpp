#include "io/staged_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>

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
      file_(::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) {
  if (file_ && ::access(link_to_descriptor(file_.get()).c_str(), F_OK) == 0) return;
  take_name([&](const char* name) {
    const int number = ::open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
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

void StagedFile::replace(const std::filesystem::path& target) {
  // Network file systems report a failed write only when a descriptor is closed.
  if (const int copy = ::dup(file_.get()); copy >= 0 && ::close(copy) != 0) {
    throw system_error("cannot write");
  }
  if (name_.empty()) {
    const std::string source = link_to_descriptor(file_.get());
    const auto link_as = [&](const char* name) {
      return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(target.c_str())) return;
    take_name(link_as);
  }
  if (std::rename(name_.c_str(), target.c_str()) != 0) {
    throw system_error("cannot put " + quote(target.filename().string()) + " in place");
  }
  name_.clear();
}

bool sync_folder(const std::filesystem::path& folder) {
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return opened && (::fsync(opened.get()) == 0 || errno == EINVAL);
}

}  // namespace onnx_surgeon::detail
