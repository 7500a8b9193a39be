#pragma once

#include <string>

namespace onnx_surgeon::renaming {

/// `to`, with each * replaced by what the same * of `from` stands for in `name`, which fits `from`.
/// A * takes as little as it can. Throws if `to` has more of them.
std::string fill_stars(const std::string& from, const std::string& to, const std::string& name);

}  // namespace onnx_surgeon::renaming
