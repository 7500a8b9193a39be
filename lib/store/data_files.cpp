#include "store/data_files.h"

#include <cerrno>
#include <cstdio>

#include "files/staged_file.h"
#include "ir/data.h"
#include "onnx_surgeon/io.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;
namespace {

/// The existing file X, if this is X.data, X_data or X.N.data.
std::optional<fs::path> namesake_of(const fs::path& data) {
  std::string name = data.string();
  if (!name.ends_with(".data") && !name.ends_with("_data")) return std::nullopt;
  name.resize(name.size() - 5);
  std::error_code ignored;
  if (fs::exists(name, ignored)) return name;
  const std::size_t dot = name.find_last_not_of("0123456789");
  if (dot + 1 == name.size() || name[dot] != '.') return std::nullopt;
  name.resize(dot);
  return fs::exists(name, ignored) ? std::optional<fs::path>(name) : std::nullopt;
}

}  // namespace

fs::path data_path(const fs::path& target, int number) {
  return target.string() + (number == 0 ? "" : "." + std::to_string(number)) + ".data";
}

std::optional<Model> model_at(const fs::path& target) {
  try {
    return load(target);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<const MappedFile*> data_files_of(const Model& model) {
  std::vector<const MappedFile*> files;
  for (const auto& source : data_of(model).sources) {
    const auto* file = dynamic_cast<const MappedFile*>(source.get());
    if (file && file->role() == MappedFile::Role::external_data) files.push_back(file);
  }
  return files;
}

bool is_referable(const fs::path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
}

Paths own_data_files(const fs::path& target) {
  Paths own;
  std::error_code ignored;
  const std::string prefix = target.filename();
  for (const auto& entry : fs::directory_iterator(target.parent_path(), ignored)) {
    const fs::path& path = entry.path();
    const bool is_ours = path.filename().native().starts_with(prefix + ".");
    if (path == data_path(target) || (is_ours && namesake_of(path) == target)) own.insert(path);
  }
  // A model that also goes by another name keeps its files for that one.
  const auto old = is_referable(target) ? model_at(target) : std::nullopt;
  if (!old) return own;
  for (const MappedFile* file : data_files_of(*old)) {
    const fs::path& path = file->path();
    if (path.parent_path() == target.parent_path() &&
        namesake_of(path).value_or(target) == target) {
      own.insert(path);
    }
  }
  return own;
}

void remove_unused(const Paths& files, const fs::path& target) {
  const FolderLock lock(target.parent_path());
  // Until the new model is on the disk, a power cut could bring back the old one.
  sync_folder(target.parent_path());
  const Model present = load(target);
  Paths unused = files;
  for (const MappedFile* file : data_files_of(present)) unused.erase(file->path());
  for (const fs::path& path : unused) {
    if (std::remove(path.c_str()) != 0 && errno != ENOENT) {
      throw system_error("cannot remove " + quote(path.string()));
    }
  }
}

}  // namespace onnx_surgeon::detail
