#pragma once

// NumPy's array files.

#include <filesystem>

#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon {

/// Reads an array of numbers, booleans or strings, in either memory order and either byte order.
ONNX_SURGEON_API Tensor load_npy(const std::filesystem::path& path);
/// Reads the arrays that `numpy.savez` or `numpy.savez_compressed` wrote, in their order.
ONNX_SURGEON_API NamedTensors load_npz(const std::filesystem::path& path);
/// Throws `unsupported` for an element type that NumPy lacks, such as bfloat16.
ONNX_SURGEON_API void save_npy(const Tensor& tensor, const std::filesystem::path& path);
/// Writes what `numpy.savez` would, up to 4 GiB.
ONNX_SURGEON_API void save_npz(const NamedTensors& tensors, const std::filesystem::path& path);
/// Whether NumPy has this element type.
ONNX_SURGEON_API bool fits_npy(DataType dtype);

/// Whether the name ends in .npy, or in .pb for a TensorProto, in any letter case.
ONNX_SURGEON_API bool is_tensor_file(const std::filesystem::path& path);
/// Reads either.
ONNX_SURGEON_API Tensor load_tensor_file(const std::filesystem::path& path);

}  // namespace onnx_surgeon
