// Files of one tensor, told apart by their names.

#include "onnx_surgeon/io.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon {

bool is_tensor_file(const std::filesystem::path& path) {
  const std::string extension = ascii::lower(path.extension().string());
  return extension == ".npy" || extension == ".pb";
}

Tensor load_tensor_file(const std::filesystem::path& path) {
  return ascii::lower(path.extension().string()) == ".pb" ? load_tensor(path) : load_npy(path);
}

}  // namespace onnx_surgeon
