#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::cli {

/// ANSI's numbers.
enum class Style { bold = 1, red = 31, green = 32, yellow = 33 };

/// Thrown when whoever reads a listing has had enough, as `head` does.
struct ReaderLeft : std::exception {};

/// Everything that the program prints. Results go to standard output, the rest to standard error.
class Terminal {
 public:
  Terminal() { configure(false, "auto"); }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  /// `color` is "auto", "always" or "never".
  void configure(bool quiet, std::string_view color);

  /// A line of the result.
  void print(std::string_view line);
  /// `text` in a style, if standard output shows styles.
  std::string styled(Style style, std::string_view text) const;
  /// Throws if some of the result could not be written.
  void flush();

  /// A line about the work, unless the program is quiet.
  void note(std::string_view line);
  /// A line about the work that was asked for by name.
  void tell(std::string_view line);
  void warn(std::string_view line);
  void report(const Error& error);

  /// Names the work in hand. Once a run has taken a second, a terminal shows it.
  void begin(std::string activity);
  void advance(std::uint64_t done, std::uint64_t total);

 private:
  void show_progress();
  void erase_progress();

  bool quiet_ = false;
  bool styled_out_ = false;
  bool styled_err_ = false;

  std::mutex lock_;
  std::condition_variable ended_;
  std::thread painter_;
  std::string activity_;
  int percent_ = -1;
  bool progress_shown_ = false;
  bool ending_ = false;
};

}  // namespace onnx_surgeon::cli
