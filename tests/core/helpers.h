#pragma once

#include <catch2/catch_test_macros.hpp>
#include <string>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "support/support.h"

/// Checks that `action` throws an Error with this code, whose message or hint has these words.
#define CHECK_FAILS(action, error_code, words) \
  ::onnx_surgeon::test::check_failure(         \
      #action, [&] { (void)(action); }, ::onnx_surgeon::ErrorCode::error_code, words)

namespace onnx_surgeon::test {

inline void check_failure(const char* source, const std::function<void()>& action, ErrorCode code,
                          std::string_view words) {
  INFO(source);
  const Error error = error_of(action);
  INFO(error.what());
  CHECK(error.code() == code);
  CHECK(std::string_view(error.what()).find(words) != std::string_view::npos);
}

/// The operator types in order, such as "Relu Add".
inline std::string ops_of(const Graph& graph) {
  std::string text;
  for (const Node& node : graph.nodes()) text += (text.empty() ? "" : " ") + node.op_type();
  return text;
}

inline std::string names_of(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : " ") + value.name();
  return text;
}

inline Node producer_of(const Model& model, std::string_view value) {
  return model.graph().value(value).producer().value();
}

/// The floats first, first + 1, and so on.
inline Tensor ramp(std::size_t count, float first = 0) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = first + static_cast<float>(i);
  return Tensor::of(values);
}

}  // namespace onnx_surgeon::test
