#include <fcntl.h>
#include <unistd.h>

#include "onnx_surgeon/io.h"
#include "store/destination.h"
#include "wire/decode.h"
#include "wire/encode.h"
#include "wire/foreign_formats.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

/// Maps an open file; anything else, such as a pipe, is first copied into one.
std::shared_ptr<MappedFile> map_input(int descriptor, const std::filesystem::path& path) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) throw system_error("cannot read");
  if (S_ISDIR(status.st_mode)) throw Error(ErrorCode::io, "this is a folder, not a file");
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
    // /dev/null is an empty input, but other devices never end.
    char first = 0;
    if (::read(descriptor, &first, 1) != 0)
      throw Error(ErrorCode::io, "this is a device, not a file");
  }
  const bool is_whole_file = S_ISREG(status.st_mode) && ::lseek(descriptor, 0, SEEK_CUR) == 0;
  if (!is_whole_file) {
    return std::make_shared<MappedFile>(spool(descriptor), "", MappedFile::Role::scratch);
  }
  return std::make_shared<MappedFile>(Descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), path,
                                      MappedFile::Role::model);
}

std::shared_ptr<MappedFile> map_path(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error("cannot open it");
  return map_input(file.get(), std::filesystem::absolute(path));
}

Source source_in(const std::shared_ptr<MappedFile>& file) {
  return {file, file->view(), ExternalFiles(file->path().parent_path(), file->path())};
}

std::string copy_of(const MappedFile& file) {
  std::string bytes(file.size(), '\0');
  if (!bytes.empty()) file.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

Model decode_or_explain(Source source, const std::string& extension) {
  const auto* file = dynamic_cast<const MappedFile*>(source.storage.get());
  try {
    Model model = decode_model(source);
    if (file) file->require_unchanged();
    return model;
  } catch (const Error&) {
    if (file) file->require_unchanged();
    const auto foreign = identify_foreign_file(source.bytes, extension);
    if (foreign) throw Error(*foreign);
    throw;
  }
}

}  // namespace

Model load(const std::filesystem::path& path, const LoadOptions& options) {
  try {
    const auto file = map_path(path);
    if (is_text_path(path) && file->size() > 0) return from_text(copy_of(*file));
    Source source = source_in(file);
    // What is longer than any model, such as a checkpoint, gets its error without being copied.
    if (!options.mapped && file->size() <= longest_message) {
      const Source copied = source_of(copy_of(*file));
      source.storage = copied.storage;
      source.bytes = copied.bytes;
    }
    Model model = decode_or_explain(std::move(source), path.extension());
    data_of(model).origin = file->path();
    return model;
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

Model load(const std::filesystem::path& path) { return load(path, {}); }

Model load_descriptor(int descriptor) {
  return decode_or_explain(source_in(map_input(descriptor, "")), "");
}

Model from_bytes(std::string bytes, const std::filesystem::path& folder) {
  return decode_or_explain(source_of(std::move(bytes), folder), "");
}

Tensor load_tensor(const std::filesystem::path& path) {
  try {
    Source source = source_in(map_path(path));
    std::string_view name;
    return decode_tensor(source, source.bytes, &name);
  } catch (const Error& error) {
    const bool is_content = error.code() == ErrorCode::invalid_model;
    throw Error(
        is_content ? ErrorCode::invalid_file : error.code(),
        is_content ? "this is not a valid TensorProto (" + error.message() + ")" : error.message())
        .at(path.string());
  }
}

}  // namespace onnx_surgeon
