#pragma once

#include <set>

#include "files/mapped_file.h"
#include "onnx_surgeon/io.h"
#include "wire/layout.h"

namespace onnx_surgeon::detail {

/// What saving will write.
struct SavePlan {
  Layout model{};
  /// Empty if no data file is needed.
  Layout data{};
  /// The existing files that the new model refers to.
  std::set<const MappedFile*> kept{};
  /// The files that weights will be read from.
  std::set<const MappedFile*> sources{};

  /// Throws if one of them has changed since it was opened.
  void require_unchanged_sources() const;
};

/// Decides where each weight goes. Without a `data_path`, all must fit inside the model.
SavePlan plan_save(const Model& model, WeightStorage storage,
                   const std::filesystem::path& data_path);

/// ONNX text that loads back as the same model. Throws, saying what would be lost, if there is
/// none.
SavePlan plan_text(const Model& model);

/// A plan that leaves every weight where `old`, the model at `target`, has it. There is one if the
/// two models have the same weights in the same files.
std::optional<SavePlan> plan_unmoved(const Model& model, WeightStorage storage, const Model& old,
                                     const std::filesystem::path& target);

}  // namespace onnx_surgeon::detail
