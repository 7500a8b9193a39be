#include "shell_command.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <thread>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::array deferred_signals{SIGINT, SIGTERM, SIGHUP};
std::atomic<int> pending_signal = 0;

void note_signal(int signal) { pending_signal = signal; }

// A signal that the caller has chosen to ignore, as nohup does, stays ignored.
void handle_deferred_signals(void (*handler)(int)) {
  for (const int signal : deferred_signals) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

Error cannot_start(int number) {
  return {ErrorCode::io, "cannot start /bin/sh: " + std::generic_category().message(number)};
}

/// A shell in a session of its own, which Ctrl-C does not reach and its children seldom leave.
class Child {
 public:
  explicit Child(std::string line) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot_start(errno);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // The program ignores these two, which its children would inherit.
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigdefault(&settings, &restored);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    // If the caller ignored it, the child would leave no exit status.
    std::signal(SIGCHLD, SIG_DFL);
    std::string name = "sh";
    std::string flag = "-c";
    const std::array<char*, 4> words{name.data(), flag.data(), line.data(), nullptr};
    const int failure = posix_spawn(&id_, "/bin/sh", &files, &settings, words.data(), environ);
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    output_ = ends[0];
    if (failure == 0) return;
    close(output_);
    throw cannot_start(failure);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    // First it may remove its own temporary files.
    signal_session(SIGTERM);
    for (int wait = 0; wait < 100 && !status(); ++wait) std::this_thread::sleep_for(10ms);
    signal_session(SIGKILL);
    waitpid(id_, nullptr, 0);
    close(output_);
  }

  /// Empty while it runs. It is not reaped, so that no other process can get its number.
  std::optional<int> status() const {
    siginfo_t ended{};
    waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == 0) return std::nullopt;
    return ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128);
  }

  /// What it has printed since the last call, after a short wait if that is nothing.
  std::string read_output(std::chrono::milliseconds patience) const {
    pollfd source{output_, POLLIN, 0};
    if (poll(&source, 1, static_cast<int>(patience.count())) <= 0) return {};
    // Enough to empty a pipe of any size.
    static std::array<char, std::size_t{1} << 20U> block;
    const ssize_t count = read(output_, block.data(), block.size());
    if (count > 0) return {block.data(), static_cast<std::size_t>(count)};
    std::this_thread::sleep_for(patience / 10);
    return {};
  }

 private:
  // Programs such as `timeout` start process groups of their own.
  void signal_session(int signal) const {
    kill(-id_, signal);
    std::error_code failure;
    for (std::filesystem::directory_iterator entry("/proc", failure), end; !failure && entry != end;
         entry.increment(failure)) {
      const auto process =
          static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
      if (process > 0 && getsid(process) == id_ && getpgid(process) != id_) kill(process, signal);
    }
  }

  pid_t id_ = 0;
  int output_ = -1;
};

}  // namespace

DeferredSignals::DeferredSignals() { handle_deferred_signals(note_signal); }

DeferredSignals::~DeferredSignals() {
  handle_deferred_signals(SIG_DFL);
  if (is_pending()) std::raise(pending_signal);
}

bool DeferredSignals::is_pending() { return pending_signal != 0; }

void DeferredSignals::throw_if_pending() {
  if (is_pending()) throw Interrupted();
}

void DeferredSignals::hold_during(const std::function<void()>& action) {
  struct Mask {
    sigset_t earlier{};
    ~Mask() { pthread_sigmask(SIG_SETMASK, &earlier, nullptr); }
  } mask;
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : deferred_signals) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &mask.earlier);
  action();
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return ascii::lower(c) != ascii::upper(c) ||
           std::string_view("0123456789/._-").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

CommandOutcome run_shell_command(const std::string& line, std::optional<double> seconds,
                                 std::string_view wanted) {
  const std::size_t kept = std::max<std::size_t>(4096, wanted.size());
  DeferredSignals::throw_if_pending();
  const auto start = std::chrono::steady_clock::now();
  const Child child(line);
  CommandOutcome outcome;
  while (true) {
    const std::optional<int> status = child.status();
    outcome.tail += child.read_output(status ? 0ms : 20ms);
    outcome.found = outcome.found || outcome.tail.find(wanted) != std::string::npos;
    if (outcome.tail.size() > kept) outcome.tail.erase(0, outcome.tail.size() - kept);
    DeferredSignals::throw_if_pending();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    outcome.status = status.value_or(0);
    outcome.timed_out = !status && seconds && taken.count() > *seconds;
    if (status || outcome.timed_out) return outcome;
  }
}

}  // namespace onnx_surgeon::cli
