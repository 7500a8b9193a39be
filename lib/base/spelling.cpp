#include "onnx_surgeon/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

namespace onnx_surgeon {
namespace {

std::atomic<Language> process_language = Language::cpp;

std::string identifier(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '-', '_');
  return text;
}

}  // namespace

void set_caller_language(Language language) { process_language = language; }
Language caller_language() { return process_language; }

std::string spell_option(const OptionName& option) {
  if (caller_language() == Language::command_line) return fmt::format("--{}", option.flag);
  if (caller_language() == Language::cpp) {
    return "." + identifier(option.field.empty() ? option.flag : option.field);
  }
  // The one option whose name is a keyword of Python.
  return identifier(option.flag) + (option.flag == "from" ? "_=" : "=");
}

std::string spell_option(const OptionName& option, std::string_view value) {
  if (caller_language() == Language::command_line) {
    return fmt::format("{} {}", spell_option(option), value);
  }
  const bool is_number = value.find_first_not_of("0123456789.-") == std::string_view::npos;
  return fmt::format("{0}{1}{2}{3}{2}", spell_option(option),
                     caller_language() == Language::cpp ? " = " : "", is_number ? "" : "\"", value);
}

std::string spell_flag(const OptionName& option) {
  if (caller_language() == Language::command_line) return spell_option(option);
  return spell_option(option) + (caller_language() == Language::cpp ? " = true" : "True");
}

std::string spell_pass(std::string_view name, std::string_view argument) {
  if (caller_language() == Language::command_line) {
    return fmt::format("--pass {}{}{}", name, argument.empty() ? "" : "=", argument);
  }
  const bool is_cpp = caller_language() == Language::cpp;
  std::string function = (is_cpp ? "" : "passes.") + identifier(name);
  // In C++, one of these is a keyword and the other a common variable.
  if (function == "inline") function = "inline_functions";
  if (function == "target") function = "fit_to_target";
  if (argument.empty()) return function + "(model)";
  return fmt::format("{}(model, {})", function,
                     is_cpp ? fmt::format("{{{}}}", argument) : std::string(argument));
}

}  // namespace onnx_surgeon
