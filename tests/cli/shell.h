#pragma once

#include <catch2/catch_test_macros.hpp>
#include <initializer_list>

#include "onnx_surgeon/io.h"
#include "support/support.h"

namespace onnx_surgeon::test {

/// A scratch folder in which command lines run, with the program on the PATH and `$DATA` naming
/// the test data. It starts with in.onnx, a chain of four nodes beside a dead one.
class Shell {
 public:
  Shell() {
    add_model("in.onnx", R"(
      g (float[N,2] x, float[1] spare) => (float[N,2] y) <float[2] w = {1, 2}> {
        [first] a = Mul(x, w)
        [second] b = Relu(a)
        [third] c = Softmax<axis = 1>(b)
        [fourth] y = Neg(c)
        [dead] d = Sin(x)
      })");
  }

  std::filesystem::path operator/(const char* name) const { return dir_ / name; }
  void add_model(const char* name, std::string_view text) const { save(parse(text), dir_ / name); }

  /// Runs a line of bash, which must end with `status` and print each of `words` somewhere.
  ProgramResult expect(int status, const std::string& line,
                       std::initializer_list<std::string_view> words = {}) const {
    ProgramResult result =
        run_command({"bash", "-c", "set -o pipefail; cd \"$0\"; PATH=$1:$PATH DATA=$2; " + line,
                     dir_.path(), program().parent_path(), testdata("")});
    const std::string printed = result.out + result.err;
    INFO(line << "\n" << printed);
    CHECK(result.status == status);
    for (const std::string_view word : words) {
      INFO("it lacks: " << word);
      CHECK(printed.find(word) != std::string::npos);
    }
    return result;
  }

 private:
  TempDir dir_;
};

}  // namespace onnx_surgeon::test
