#include "store/paths.h"

#include <algorithm>

#include "io/mapped_file.h"
#include "ir/data.h"
#include "onnx_surgeon/io.h"
#include "text/ascii.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;
namespace {

bool is_named_after(const fs::path& data, const fs::path& target) {
  const std::string name = data.filename();
  const std::string prefix = target.filename().string() + ".";
  if (name == prefix + "data") return true;
  if (!name.starts_with(prefix)) return false;
  const std::size_t digits_end = name.find_first_not_of("0123456789", prefix.size());
  return digits_end > prefix.size() && digits_end != std::string::npos &&
         name.substr(digits_end) == ".data";
}

std::vector<const MappedFile*> files_of(const Model& model, MappedFile::Role role) {
  std::vector<const MappedFile*> files;
  for (const auto& source : data_of(model).sources) {
    const auto* file = dynamic_cast<const MappedFile*>(source.get());
    if (file && file->role() == role) files.push_back(file);
  }
  return files;
}

/// Only files that look like models are opened, such as "old.ONNX" and "model.onnx.bak".
bool may_be_model(const fs::path& path, const fs::path& target) {
  const std::string name = ascii::lower(path.filename().native());
  return !name.ends_with(".data") &&
         (name.find(".onnx") != std::string::npos || path.extension() == target.extension());
}

/// Whether some model beside `target` mentions the file. A copy or a renamed original would.
bool has_other_user(const fs::path& data, const fs::path& target) {
  std::error_code failure;
  for (const auto& entry : fs::directory_iterator(target.parent_path(), failure)) {
    if (entry.path().filename() == target.filename() || !may_be_model(entry.path(), target) ||
        !entry.is_regular_file(failure)) {
      continue;
    }
    try {
      const Model other = load(entry.path());
      for (const MappedFile* file : files_of(other, MappedFile::Role::external_data)) {
        if (fs::equivalent(file->path(), data, failure)) return true;
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what does not load uses nothing.
    }
  }
  return static_cast<bool>(failure);
}

}  // namespace

fs::path unused_data_path(const fs::path& target) {
  fs::path path = target.string() + ".data";
  std::error_code ignored;
  for (int number = 1; fs::exists(fs::symlink_status(path, ignored)); ++number) {
    path = target.string() + "." + std::to_string(number) + ".data";
  }
  return path;
}

std::vector<fs::path> obsolete_data_files(const Model& model, const fs::path& target) {
  std::error_code ignored;
  if (fs::is_symlink(target, ignored) || fs::hard_link_count(target, ignored) != 1) return {};
  const bool may_have_data = std::ranges::any_of(
      fs::directory_iterator(target.parent_path(), ignored),
      [&](const fs::directory_entry& entry) { return is_named_after(entry.path(), target); });
  if (!may_have_data) return {};

  const auto inputs = files_of(model, MappedFile::Role::model);
  const bool in_place = !inputs.empty() && fs::equivalent(inputs.front()->path(), target, ignored);
  const auto is_input = [&](const fs::path& data) {
    return std::ranges::any_of(
        files_of(model, MappedFile::Role::external_data),
        [&](const MappedFile* file) { return fs::equivalent(file->path(), data, ignored); });
  };
  std::vector<fs::path> obsolete;
  try {
    const Model old = load(target);
    for (const MappedFile* file : files_of(old, MappedFile::Role::external_data)) {
      const fs::path& data = file->path();
      if (is_named_after(data, target) &&
          fs::equivalent(data.parent_path(), target.parent_path(), ignored) &&
          (in_place || !is_input(data)) && !has_other_user(data, target)) {
        obsolete.push_back(data);
      }
    }
  } catch (const Error&) {
    return {};
  }
  return obsolete;
}

}  // namespace onnx_surgeon::detail
