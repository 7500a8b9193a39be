#include "runtime/staging.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "onnx_surgeon/census.h"
#include "onnx_surgeon/io.h"

namespace onnx_surgeon::runtime {

bool needs_staging(const Model& model) {
  // A message is copied three times on its way in, so files win well before protobuf's 2 GiB.
  constexpr std::size_t largest_message = std::size_t{256} << 20U;
  const Census census = take_census(model);
  return census.weights.bytes + census.attribute_bytes > largest_message;
}

StagedModel::StagedModel(const Model& model) {
  std::string name = detail::temporary_folder() / "onnx-surgeon-XXXXXX";
  try {
    if (!mkdtemp(name.data())) {
      throw Error(ErrorCode::io, std::generic_category().message(errno)).at(printable(name));
    }
    folder_ = name;
    save(model, path(), {WeightStorage::external, [&](std::uint64_t, std::uint64_t) {
                           shield_.throw_if_interrupted();
                         }});
  } catch (Error& error) {
    remove();
    if (error.code() == ErrorCode::io) {
      error.hint("a large model runs from a temporary copy: set TMPDIR to a folder with room");
    }
    throw;
  }
}

void StagedModel::remove() const {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

}  // namespace onnx_surgeon::runtime
