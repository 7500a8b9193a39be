#pragma once

#include <map>
#include <string>

#include "onnx_surgeon/io.h"
#include "support/support.h"
#include "support/wire.h"

namespace onnx_surgeon::test {

/// A model with a dead node and two weights: `w`, of `count` floats that start at `first`, and `v`.
Model weighty_model(float first = 0, std::size_t count = 1000);

/// A folder whose in.onnx the program is to turn into out.onnx, which holds an earlier result.
class Scene {
 public:
  using Files = std::map<std::string, std::string>;

  explicit Scene(WeightStorage weights = WeightStorage::embedded);

  std::filesystem::path operator/(const std::string& name) const { return dir_ / name; }
  /// Every file's bytes, hidden ones included.
  Files files() const;

  /// Runs the program here, with at most 1 GiB and 20 s of CPU time. `prelude` is more shell.
  ProgramResult run(const std::string& arguments, const std::string& prelude = "") const;
  /// The program must exit with 1 or 2, say `cause`, and change no file.
  void check_refused(std::string_view cause,
                     const std::string& arguments = "--pass cleanup in.onnx out.onnx",
                     const std::string& prelude = "") const;

 private:
  TempDir dir_;
};

/// For graphs that the library would never write.
std::string model_around(const std::string& graph);

}  // namespace onnx_surgeon::test
