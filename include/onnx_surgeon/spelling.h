#pragma once

// Messages name options and passes as their reader would write them.

#include <string>
#include <string_view>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

enum class Language { cpp, python, command_line };

/// For the whole process. The program and the Python module set their own.
ONNX_SURGEON_API void set_caller_language(Language language);
ONNX_SURGEON_API Language caller_language();

/// An option of a pass or function, by the name of its flag.
struct OptionName {
  OptionName(const char* flag_name) : flag(flag_name) {}
  /// `field_name` is the C++ field, where that is not the flag with underscores.
  explicit OptionName(std::string_view flag_name, std::string_view field_name = {})
      : flag(flag_name), field(field_name) {}

  std::string_view flag;
  std::string_view field;
};

/// `--iou-thres` on the command line, `iou_thres=` in Python and `.iou_thres` in C++.
ONNX_SURGEON_API std::string spell_option(const OptionName& option);
/// `--layout yolov5`, `layout="yolov5"` and `.layout = "yolov5"`. A number is not quoted.
ONNX_SURGEON_API std::string spell_option(const OptionName& option, std::string_view value);
/// A flag that is set: `--keep-io`, `keep_io=True` and `.keep_io = true`.
ONNX_SURGEON_API std::string spell_flag(const OptionName& option);

/// `--pass set-opset=N`, `passes.set_opset(model, N)` and `set_opset(model, {N})`.
ONNX_SURGEON_API std::string spell_pass(std::string_view name, std::string_view argument = {});

}  // namespace onnx_surgeon
