#pragma once

// Loading and saving models.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

struct LoadOptions {
  /// Whether the weights inside the model's file stay there. If not, they are copied into memory,
  /// and the file may be overwritten. External data always stays in its files.
  bool mapped = true;
};

/// Reads a model: binary, or ONNX text if the name ends in .onnxtxt or .onnxtext. Weights stay in
/// their files; reading one after its file has been written to throws.
ONNX_SURGEON_API Model load(const std::filesystem::path& path);
/// The same with options.
ONNX_SURGEON_API Model load(const std::filesystem::path& path, const LoadOptions& options);
/// Reads an open file or pipe to its end. It has no folder, so it cannot have external data.
ONNX_SURGEON_API Model load_descriptor(int descriptor);
/// Reads a serialised ModelProto. External data is looked for in `folder`, if one is given.
ONNX_SURGEON_API Model from_bytes(std::string bytes, const std::filesystem::path& folder = {});
/// Parses ONNX text.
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
  /// Ends with the weights in OUT.data, and removes the other data files of OUT. Without it, no
  /// data file is ever changed or removed, since a copy of the old model may need it.
  bool replace_data = false;
};

/// Where a save has left the weights.
struct SavedFiles {
  /// The data files that the saved model refers to.
  std::vector<std::filesystem::path> data_files{};
  /// Those that the replaced model used, and that are still there though the new one does not.
  std::vector<std::filesystem::path> old_data_files{};
};

/// Writes a model so that the old file or the new one is whole at every moment, in place too. ONNX
/// text is written only if it loads back as the same model.
ONNX_SURGEON_API SavedFiles save(const Model& model, const std::filesystem::path& path,
                                 const SaveOptions& options = {});
/// Throws, as `save` would, if the name promises another format than binary ONNX or ONNX text.
ONNX_SURGEON_API void require_model_name(const std::filesystem::path& path);
/// Writes to an open file or pipe, with every weight inside.
ONNX_SURGEON_API void save_descriptor(const Model& model, int descriptor,
                                      const SaveOptions& options = {});
/// A serialised ModelProto, with every weight inside.
ONNX_SURGEON_API std::string to_bytes(const Model& model);
/// ONNX text, for reading. It leaves out what text cannot hold, such as the metadata of nodes.
ONNX_SURGEON_API std::string to_text(const Model& model);

/// Reads a file that holds one serialised TensorProto, as ONNX's test data does.
ONNX_SURGEON_API Tensor load_tensor(const std::filesystem::path& path);

}  // namespace onnx_surgeon
