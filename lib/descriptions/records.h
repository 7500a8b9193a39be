#pragma once

// A record is a property of the model: its key is "onnx_surgeon.KIND.vN:NAME", where NAME is an
// input or an output, and its value is a JSON object.

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "onnx_surgeon/descriptions.h"

namespace onnx_surgeon::records {

using Json = nlohmann::ordered_json;

inline constexpr std::string_view image_kind = "image";
inline constexpr std::string_view boxes_kind = "boxes";
/// The one field that names another value.
inline constexpr const char* divisor_field = "divided_by";

/// Throws unless the record is of this release's version, and is an object of `fields` alone.
std::optional<Json> read(const Value& value, std::string_view kind,
                         std::initializer_list<std::string_view> fields);
void write(const Value& value, std::string_view kind, const Json& record);

/// An error in the record of `value`, with what to do about it.
Error fault(const Value& value, std::string_view kind, const std::string& cause);

/// The enumerator at the position of `word` among `words`.
template <class Enum, std::size_t Count>
std::optional<Enum> enumerator(const Json& word, const std::array<std::string_view, Count>& words) {
  for (std::size_t i = 0; i < Count; ++i) {
    if (word.is_string() && word.get_ref<const std::string&>() == words[i]) {
      return static_cast<Enum>(i);
    }
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::records
