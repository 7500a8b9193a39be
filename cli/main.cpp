#include <csignal>
#include <new>

#include "commands.h"
#include "heap.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::cli {
namespace {

int run_reporting_errors(const Words& words) {
  Terminal terminal;
  try {
    const int status = dispatch(words, terminal);
    terminal.flush();
    return status;
  } catch (const Error& error) {
    terminal.report(error);
    return error.code() == ErrorCode::invalid_argument ? exit_usage : exit_failed;
  } catch (const ReaderLeft&) {
    return exit_failed;
  } catch (const std::bad_alloc&) {
    terminal.report({ErrorCode::limit_exceeded, "out of memory"});
  } catch (const std::exception& error) {
    terminal.report({ErrorCode::unsupported, printable(error.what())});
  }
  return exit_failed;
}

}  // namespace
}  // namespace onnx_surgeon::cli

int main(int argc, char** argv) {
  onnx_surgeon::set_caller_language(onnx_surgeon::Language::command_line);
  // A closed pipe and a file size limit then fail the write, which says so and tidies up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  onnx_surgeon::cli::prefer_huge_pages();
  return onnx_surgeon::cli::run_reporting_errors({argv + 1, argv + argc});
}
