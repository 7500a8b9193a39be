#pragma once

// Running a user's command line, and ending it.

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace onnx_surgeon::cli {

/// Thrown once a signal has asked the program to end.
struct Interrupted : std::exception {};

/// While one lives, Ctrl-C, SIGTERM and a hang-up are only noted, so that the program can tidy up.
/// The signal takes effect when it goes.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  static bool is_pending();
  static void throw_if_pending();
  /// Runs `action`, which not even a save inside it cuts short.
  static void hold_during(const std::function<void()>& action);
};

struct CommandOutcome {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  bool timed_out = false;
  /// Whether it printed the wanted text.
  bool found = false;
  /// The end of its standard output and error.
  std::string tail{};
};

/// One word for the shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

/// Runs `line` in /bin/sh, with no input, and ends whatever it leaves running. Throws
/// `Interrupted`.
CommandOutcome run_shell_command(const std::string& line, std::optional<double> seconds,
                                 std::string_view wanted);

}  // namespace onnx_surgeon::cli
