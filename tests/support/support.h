#pragma once

// What the tests share.

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon::test {

using Pass = std::function<Report(Model&)>;

/// A model from ONNX text, which gets a header that imports `opset` if it has none.
Model parse(std::string_view text, int opset = 17);

/// `b` passes ONNX's checker, and in ONNX Runtime gives what `a` gives, within `tolerance` both
/// absolute and relative, on seeded inputs at two sizes of the dynamic dimensions.
void check_same_results(const Model& a, const Model& b, double tolerance = 1e-5);

/// The same, with inputs of these shapes.
void check_same_results_at(const Model& a, const Model& b,
                           const std::vector<std::pair<std::string, Ints>>& shapes);

/// `pass` turns `before` into a model with the structure of `after`, whatever its inner names, the
/// order of its nodes and the form of its constants. The results are the same, and a second
/// application changes nothing.
void check_rewrite(const Pass& pass, std::string_view before, std::string_view after);

/// `pass` leaves the model's structure as it is.
void check_unchanged(const Pass& pass, std::string_view text);

/// The model as text that is equal for models of equal structure.
std::string structure_of(const Model& model);

/// Nodes by operator type, in every graph.
std::map<std::string, int> op_counts(const Model& model);

/// What `action` throws; the test fails if it throws nothing.
Error error_of(const std::function<void()>& action);

/// A new folder, removed with all that is in it at the end.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Makes the file's folder too.
void write_file(const std::filesystem::path& path, std::string_view bytes);
std::string read_file(const std::filesystem::path& path);

std::filesystem::path testdata(const std::filesystem::path& name);
/// A real model or photo from outside the project. Skips the test where there is no corpus.
std::filesystem::path corpus(const std::filesystem::path& name);

struct ProgramResult {
  /// The exit status, or 128 plus the signal that ended the program.
  int status = 0;
  std::string out;
  std::string err;
};

/// The built onnx-surgeon.
std::filesystem::path program();
/// Runs it with `input` as its standard input.
ProgramResult run_program(std::vector<std::string> args, const std::string& input = {});
/// Runs any command, which is looked for in PATH.
ProgramResult run_command(std::vector<std::string> command, const std::string& input = {});

}  // namespace onnx_surgeon::test
