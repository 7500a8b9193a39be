#pragma once

#include <catch2/catch_test_macros.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/io.h"
#include "support/support.h"

namespace onnx_surgeon::test {

using Names = std::vector<std::string>;

inline Names names_of(const std::vector<Value>& values) {
  Names names;
  for (const Value value : values) names.push_back(value.name());
  return names;
}

inline std::string type_of(const Model& model, std::string_view name) {
  return to_string(model.graph().value(name).type());
}

inline std::string all_of(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

inline void check_mentions(const std::string& text, std::string_view words) {
  INFO(text << "\nshould mention: " << words);
  CHECK(text.find(words) != std::string::npos);
}

/// `pass` throws `code`, says `words`, and leaves every byte of the model as it was.
inline void check_refused(Model model, const Pass& pass, ErrorCode code, std::string_view words) {
  const std::string before = to_bytes(model);
  const Error error = error_of([&] { pass(model); });
  check_mentions(error.what(), words);
  CHECK(error.code() == code);
  CHECK(to_bytes(model) == before);
}

}  // namespace onnx_surgeon::test
