#include "terminal.h"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace onnx_surgeon::cli {
namespace {

bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && !(kind && std::string_view(kind) == "dumb");
}

std::string in_style(bool enabled, Style style, std::string_view text) {
  if (!enabled) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void require_stdout() {
  if (std::ferror(stdout) == 0) return;
  if (errno == EPIPE) throw ReaderLeft();
  throw Error(ErrorCode::io, std::generic_category().message(errno)).at("standard output");
}

}  // namespace

Terminal::~Terminal() {
  if (!painter_.joinable()) return;
  {
    const std::scoped_lock guard(lock_);
    ending_ = true;
    erase_progress();
  }
  ended_.notify_one();
  painter_.join();
}

void Terminal::configure(bool quiet, std::string_view color) {
  const char* refusal = std::getenv("NO_COLOR");
  const bool automatic = color == "auto" && !(refusal && *refusal);
  quiet_ = quiet;
  styled_out_ = color == "always" || (automatic && is_capable_terminal(STDOUT_FILENO));
  styled_err_ = color == "always" || (automatic && is_capable_terminal(STDERR_FILENO));
}

void Terminal::print(std::string_view line) {
  const std::scoped_lock guard(lock_);
  // The result may be on its way to a pager, which must have the screen to itself.
  activity_.clear();
  erase_progress();
  if (!line.empty()) std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
  require_stdout();
}

std::string Terminal::styled(Style style, std::string_view text) const {
  return in_style(styled_out_, style, text);
}

void Terminal::flush() {
  const std::scoped_lock guard(lock_);
  activity_.clear();
  erase_progress();
  std::fflush(stdout);
  require_stdout();
}

void Terminal::note(std::string_view line) {
  if (!quiet_) tell(line);
}

void Terminal::tell(std::string_view line) {
  const std::scoped_lock guard(lock_);
  erase_progress();
  std::fflush(stdout);
  write_to_stderr(std::string(line) + '\n');
}

void Terminal::warn(std::string_view line) {
  tell(fmt::format("{} {}", in_style(styled_err_, Style::yellow, "warning:"), line));
}

void Terminal::report(const Error& error) {
  std::string text = in_style(styled_err_, Style::red, "error:") + " " + error.message();
  if (!error.hint().empty()) {
    text += "\n  " + in_style(styled_err_, Style::bold, "hint:") + " " + error.hint();
  }
  tell(text);
}

void Terminal::begin(std::string activity) {
  const std::scoped_lock guard(lock_);
  activity_ = std::move(activity);
  percent_ = -1;
  if (painter_.joinable() || quiet_ || !is_capable_terminal(STDERR_FILENO)) return;
  // A save holds signals back while it renames, which works only if no other thread takes them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    painter_ = std::thread(&Terminal::show_progress, this);
  } catch (const std::system_error&) {
    activity_.clear();  // The work goes on unseen.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Terminal::advance(std::uint64_t done, std::uint64_t total) {
  const std::scoped_lock guard(lock_);
  percent_ = total == 0 ? -1 : static_cast<int>(done * 100 / total);
}

void Terminal::show_progress() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock guard(lock_);
  for (auto pause = 1000ms; !ended_.wait_for(guard, pause, [&] { return ending_; });
       pause = 250ms) {
    if (activity_.empty()) continue;
    write_to_stderr(fmt::format("\r[{} s] {}{}\x1b[K",
                                (std::chrono::steady_clock::now() - start) / 1s, activity_,
                                percent_ < 0 ? "" : fmt::format(" {}%", percent_)));
    progress_shown_ = true;
  }
}

void Terminal::erase_progress() {
  if (std::exchange(progress_shown_, false)) write_to_stderr("\r\x1b[K");
}

}  // namespace onnx_surgeon::cli
