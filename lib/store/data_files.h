#pragma once

// The files that hold a saved model's weights. Backups and variants in any folder may need them, so
// one is never changed, and is removed only on request.

#include <filesystem>
#include <memory>
#include <set>

#include "files/mapped_file.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon::detail {

using Paths = std::set<std::filesystem::path>;

/// OUT.data for 0, then OUT.1.data and so on.
std::filesystem::path data_path(const std::filesystem::path& target, int number = 0);

/// The model that a save is about to replace, unless there is none that loads.
std::optional<Model> model_at(const std::filesystem::path& target);

/// The data files that a model was loaded with.
std::vector<const MappedFile*> data_files_of(const Model& model);

/// Whether a new model may refer to the file. ONNX's own loader refuses links of either kind.
bool is_referable(const std::filesystem::path& path);

/// The data files that belong to `target`: those named after it, and those beside it that the
/// model there uses, unless they are named after another.
Paths own_data_files(const std::filesystem::path& target);

/// Removes those of `files` that the model now at `target` does not use.
void remove_unused(const Paths& files, const std::filesystem::path& target);

}  // namespace onnx_surgeon::detail
