#include "wire/foreign_formats.h"

#include <algorithm>

#include "onnx_surgeon/text.h"

namespace onnx_surgeon::detail {
namespace {

using namespace std::string_view_literals;

Error not_a_model(const std::string& what, std::string advice) {
  return Error(ErrorCode::invalid_model, "this is " + what + ", not an ONNX model")
      .hint(std::move(advice));
}

std::optional<Error> identify_text(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  head.remove_prefix(std::min(head.size(), head.find_first_not_of(" \t\r\n")));
  const std::string text = ascii::lower(head);
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  if (text.starts_with('<') && (has("<html") || has("<!doctype") || has("<?xml") || has("<head"))) {
    return not_a_model("a saved web page (HTML)",
                       "download the file itself, through the page's raw or download link");
  }
  if (text.starts_with('<') && has("ir_version")) {
    return Error(ErrorCode::invalid_model, "this is ONNX text, not a binary model")
        .hint("give the file a name that ends in .onnxtxt");
  }
  if (text.starts_with('{')) return not_a_model("JSON text", "check that the download succeeded");
  return std::nullopt;
}

}  // namespace

bool is_lfs_pointer(std::string_view bytes) { return bytes.starts_with("version https://git-lfs"); }

Error lfs_pointer_error() {
  return Error(ErrorCode::invalid_model, "this is a Git LFS pointer, not the file itself")
      .hint("run `git lfs pull` in its repository");
}

std::optional<Error> identify_foreign_file(std::string_view bytes, std::string_view extension) {
  const std::string_view head = bytes.substr(0, 4096);
  const auto has = [&](std::string_view word) { return head.find(word) != std::string_view::npos; };
  const auto has_at = [&](std::size_t at, std::string_view word) {
    return head.size() > at && head.substr(at).starts_with(word);
  };
  const std::string suffix = ascii::lower(extension);
  const std::string from_torch = "load it in PyTorch, and export it with torch.onnx.export";

  if (bytes.empty()) {
    return Error(ErrorCode::invalid_model, "the file is empty").hint("copy or download it again");
  }
  if (is_lfs_pointer(head)) return lfs_pointer_error();
  const bool paddle_program = (head.starts_with('\n') && has("feed")) ||
                              (head.starts_with('{') && has("\"magic\"") && has("\"pir\""));
  if (paddle_program || suffix == ".pdmodel" || suffix == ".pdiparams" || suffix == ".pdparams") {
    return not_a_model("a Paddle model", "export it with paddle2onnx");
  }
  if (head.starts_with("PK\x03\x04")) {
    return has(".pkl") ? not_a_model("a PyTorch checkpoint (a zip archive)", from_torch)
                       : not_a_model("a zip archive", "unpack it, or export the model to ONNX");
  }
  if (head.starts_with('\x80') && head.size() > 1 && head[1] >= 2 && head[1] <= 5) {
    return not_a_model("a Python pickle, such as a PyTorch or Paddle checkpoint",
                       "export it with torch.onnx.export or paddle2onnx");
  }
  if (has_at(4, "\0\0\0\0{"sv)) {
    return not_a_model("a safetensors file, which holds weights alone",
                       "export the model with torch.onnx.export or optimum-cli export onnx");
  }
  if (head.starts_with("\x1f\x8b")) return not_a_model("a gzip archive", "unpack it");
  if (head.starts_with("GGUF")) return not_a_model("a GGUF file", "export the original to ONNX");
  if (head.starts_with("\x89HDF")) return not_a_model("a Keras file", "export it with tf2onnx");
  if (has_at(4, "TFL3")) return not_a_model("a TensorFlow Lite model", "export it with tf2onnx");
  if (has_at(4, "ORTM")) return not_a_model("an ONNX Runtime .ort file", "use the original .onnx");
  return identify_text(head);
}

}  // namespace onnx_surgeon::detail
