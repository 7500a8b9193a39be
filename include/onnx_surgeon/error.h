#pragma once

// The exception that the library throws.

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/export.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon {

class Node;
class Value;

/// What went wrong. Test this, never the wording. Later releases may add codes.
enum class ErrorCode {
  invalid_argument,     ///< A wrong option or argument; the program exits with 2.
  not_found,            ///< The model has nothing of that name.
  invalid_model,        ///< The file or graph breaks ONNX's rules.
  invalid_file,         ///< A configuration, array or image file is malformed.
  invalid_edit,         ///< The edit would break the graph, or uses an erased or null handle.
  shape_mismatch,       ///< A type or shape does not fit.
  unsupported,          ///< What was asked cannot be done to this model.
  limit_exceeded,       ///< See docs/limits.md.
  io,                   ///< The operating system refused a read or a write.
  plugin,               ///< A plugin could not be loaded.
  runtime_unavailable,  ///< ONNX Runtime is not installed.
  runtime_failure,      ///< ONNX Runtime refused the model or its inputs.
  verification_failed,  ///< A pass changed the results.
};

/// The one exception that the library throws: where, what, and what to do about it.
///
///     throw Error(ErrorCode::unsupported, "it has no boxes").at(node).hint("pass --boxes");
class ONNX_SURGEON_API Error : public std::exception {
 public:
  Error(ErrorCode code, std::string cause);

  /// Each call adds an enclosing place: a value or node, then a pass, then a file.
  Error& at(std::string_view place);
  Error& at(const Node& node);
  Error& at(const Value& value);
  Error& hint(std::string advice);

  ErrorCode code() const noexcept { return code_; }
  /// "place: place: cause", without the hint.
  const std::string& message() const noexcept { return message_; }
  const std::string& hint() const noexcept { return hint_; }
  /// The message, then the hint on a line of its own.
  const char* what() const noexcept override { return what_.c_str(); }

 private:
  Error& compose();

  ErrorCode code_;
  std::string message_;
  std::string hint_;
  std::string what_;
};

/// A `not_found` error, "`cause` 'name'", that offers the nearest candidates.
ONNX_SURGEON_API Error unknown_name(std::string_view cause, std::string_view name,
                                    const std::vector<std::string>& candidates);

}  // namespace onnx_surgeon
