#pragma once

#include <map>

#include "files/mapped_file.h"

namespace onnx_surgeon::detail {

/// The `external_data` entries of one tensor.
struct ExternalPlace {
  std::string_view location;
  std::optional<std::string_view> offset;
  std::optional<std::string_view> length;
};

/// Opens the data files of one model, and none outside its folder.
class ExternalFiles {
 public:
  /// `model` is the model's file, and `folder` the one it is in; either may be empty.
  ExternalFiles(std::filesystem::path folder, std::filesystem::path model)
      : folder_(std::move(folder)), model_(std::move(model)) {}

  /// Points `tensor` at its bytes.
  void attach(TensorData& tensor, const ExternalPlace& place);
  const auto& opened() const { return files_; }

 private:
  const std::shared_ptr<const MappedFile>& open(std::string_view location);
  bool is_permitted(const std::filesystem::path& real) const;

  std::filesystem::path folder_;
  std::filesystem::path model_;
  std::map<std::string, std::shared_ptr<const MappedFile>, std::less<>> files_;
};

/// Whether `path` is in or below `folder`; both must be canonical.
bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace onnx_surgeon::detail
