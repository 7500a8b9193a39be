#include "onnx_surgeon/side_files.h"

#include <utility>

#include "store/save.h"

namespace onnx_surgeon {
namespace fs = std::filesystem;
namespace {

SideFiles*& innermost_side_files() {
  thread_local SideFiles* innermost = nullptr;
  return innermost;
}

/// A save replaces a link and does not follow it, so only the folder is resolved.
fs::path directory_entry_of(const fs::path& path) {
  std::error_code ignored;
  const fs::path whole = fs::absolute(path, ignored);
  const fs::path folder = fs::weakly_canonical(whole.parent_path(), ignored);
  return folder.empty() ? whole : folder / whole.filename();
}

/// An error names the one file that it is about.
void save_among_others(const Model& model, const fs::path& path, const SaveOptions& options,
                       SavedFiles& saved, const std::function<void()>& when_written) {
  bool is_anothers = false;
  try {
    const SavedFiles own = detail::save_to_path(model, path, options, [&] {
      is_anothers = true;
      when_written();
      is_anothers = false;
    });
    for (const auto list : {&SavedFiles::data_files, &SavedFiles::old_data_files}) {
      std::vector<fs::path>& all = saved.*list;
      for (const fs::path& file : own.*list) std::erase(all, file);
      all.insert(all.begin(), (own.*list).begin(), (own.*list).end());
    }
  } catch (Error& error) {
    if (!is_anothers) error.at(path.string());
    throw;
  }
}

}  // namespace

SideFiles::SideFiles() : outer_(std::exchange(innermost_side_files(), this)) {}
SideFiles::~SideFiles() { innermost_side_files() = outer_; }

const SideFiles::Held* SideFiles::find(const fs::path& path) {
  for (const SideFiles* files = innermost_side_files(); files; files = files->outer_) {
    for (const Held& held : files->held_) {
      if (directory_entry_of(held.path) == directory_entry_of(path)) return &held;
    }
  }
  return nullptr;
}

void SideFiles::require_unclaimed(const fs::path& path) {
  if (!find(path)) return;
  throw Error(ErrorCode::invalid_argument, "two models would be written to this file")
      .at(path.string())
      .hint("give each a name of its own");
}

void SideFiles::add(Model model, const fs::path& path) {
  require_unclaimed(path);
  if (SideFiles* files = innermost_side_files()) {
    files->held_.push_back({std::move(model), path});
  } else {
    save(model, path);
  }
}

Model SideFiles::read(const fs::path& path) {
  const Held* held = find(path);
  return held ? held->model.clone() : load(path);
}

void SideFiles::save_from(std::size_t first, const SaveOptions& options, SavedFiles& saved,
                          const std::function<void()>& when_written) const {
  if (first == held_.size()) return when_written();
  save_among_others(held_[first].model, held_[first].path, options, saved,
                    [&] { save_from(first + 1, options, saved, when_written); });
}

void SideFiles::commit() {
  if (outer_) {
    for (Held& held : held_) outer_->held_.push_back(std::move(held));
  } else {
    SavedFiles saved;
    save_from(0, {}, saved, [] {});
  }
  held_.clear();
}

SavedFiles SideFiles::save_with(const Model& model, const fs::path& path,
                                const SaveOptions& options) {
  require_unclaimed(path);
  SavedFiles saved;
  // `path` takes its name last: in place, it holds the only other copy of the side files' nodes.
  save_among_others(model, path, options, saved, [&] { save_from(0, options, saved, [] {}); });
  held_.clear();
  return saved;
}

SavedFiles SideFiles::save_with_descriptor(const Model& model, int descriptor,
                                           const SaveOptions& options) {
  SavedFiles saved;
  save_from(0, options, saved, [&] { save_descriptor(model, descriptor, options); });
  held_.clear();
  return saved;
}

}  // namespace onnx_surgeon
