#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// Reads a model: binary, or ONNX text if the name ends in .onnxtxt or .onnxtext. Weights stay in
/// their files, which must not change while the model lives.
ONNX_SURGEON_API Model load(const std::filesystem::path& path);
/// Reads an open file or pipe to its end. It has no folder, so it cannot have external data.
ONNX_SURGEON_API Model load_descriptor(int descriptor);
/// Reads a serialised ModelProto. External data is looked for in `folder`, if one is given.
ONNX_SURGEON_API Model from_bytes(std::string bytes, const std::filesystem::path& folder = {});
ONNX_SURGEON_API Model from_text(std::string_view text);

/// Where large weights are saved.
enum class WeightStorage {
  /// In OUT.data if some came in external or the model would pass 2 GiB; otherwise inside.
  automatic,
  /// Inside the model, which then cannot pass 2 GiB.
  embedded,
  /// In OUT.data.
  external,
  /// External weights stay where they are, which must be in or below the output's folder.
  keep_external,
};

struct SaveOptions {
  WeightStorage weights = WeightStorage::automatic;
  /// Called now and then with the bytes written, and the bytes to write.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
};

/// Writes a model so that the old file or the new one is whole at every moment, in place too.
ONNX_SURGEON_API void save(const Model& model, const std::filesystem::path& path,
                           const SaveOptions& options = {});
/// Writes to an open file or pipe, with every weight inside.
ONNX_SURGEON_API void save_descriptor(const Model& model, int descriptor,
                                      const SaveOptions& options = {});
/// A serialised ModelProto, with every weight inside.
ONNX_SURGEON_API std::string to_bytes(const Model& model);
/// ONNX text, for reading. It is lossy: floats are rounded and most metadata is left out.
ONNX_SURGEON_API std::string to_text(const Model& model);

/// Reads a file that holds one serialised TensorProto, as ONNX's test data does.
ONNX_SURGEON_API Tensor load_tensor(const std::filesystem::path& path);

}  // namespace onnx_surgeon
