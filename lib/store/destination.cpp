#include "store/destination.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;

bool is_text_path(const fs::path& path) {
  const std::string extension = ascii::lower(path.extension().native());
  return extension == ".onnxtxt" || extension == ".onnxtext";
}

bool names_descriptor(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code failure;
  fs::path link = fs::absolute(path);
  for (int step = 0; step < most_links && fs::is_symlink(link, failure); ++step) {
    struct statfs folder{};
    if (::statfs(link.parent_path().c_str(), &folder) == 0 && folder.f_type == PROC_SUPER_MAGIC) {
      return true;
    }
    link = link.parent_path() / fs::read_symlink(link, failure);
  }
  return false;
}

bool is_mount_point(const fs::path& path) {
  // STATX_ATTR_MOUNT_ROOT of Linux 5.8, which is newer than the headers that packages are built
  // with.
  constexpr unsigned mount_root = 0x2000;
  struct statx status{};
  return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         (status.stx_attributes & mount_root) != 0;
}

}  // namespace onnx_surgeon::detail

namespace onnx_surgeon {

void require_model_name(const std::filesystem::path& path) {
  static constexpr auto formats = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"ONNX Runtime's own format", ".ort "},
      {"a compressed file or an archive", ".gz .bz2 .xz .zst .lz4 .br .zip .7z .tar .tgz "},
      {"JSON", ".json .onnxjson "},
      {"Protobuf's text format", ".txtpb .textproto .prototxt .pbtxt "},
      {"a text file", ".txt .yaml .yml .xml .csv .dot .html "},
      {"a TensorRT engine", ".engine .plan .trt "},
      {"another framework's model",
       ".tflite .pt .pth .pt2 .pte .torchscript .ckpt .pkl .h5 .keras .gguf .mlmodel .mlpackage "
       ".pdmodel .rknn .mnn .dlc .hef .om "},
      {"weights or arrays alone", ".data .onnx_data .safetensors .npy .npz .pdiparams "},
      {"a picture", ".png .jpg .jpeg .svg "},
  });
  const std::string extension = ascii::lower(path.extension().native());
  for (const auto& [format, extensions] : formats) {
    if (extension.empty() || extensions.find(extension + " ") == std::string_view::npos) continue;
    throw Error(ErrorCode::invalid_argument, "a name that ends in " + quote(extension) +
                                                 " promises " + std::string(format) +
                                                 ", which cannot be written")
        .hint("name it .onnx, or .onnxtxt for ONNX text");
  }
}

}  // namespace onnx_surgeon
