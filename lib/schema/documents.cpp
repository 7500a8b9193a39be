// libonnx's work on whole models: its text parser and its checker.

#include <onnx/checker.h>
#include <onnx/defs/parser.h>
#include <onnx/shape_inference/implementation.h>

#include "onnx_surgeon/limits.h"
#include "schema/guard.h"
#include "schema/libonnx.h"
#include "schema/model_proto.h"

namespace onnx_surgeon::detail {
namespace {

/// libonnx's messages run over several lines, and hold names as they are.
std::string on_one_line(std::string_view message) {
  constexpr std::size_t longest = 1500;
  std::string line;
  for (const char c : message.substr(0, longest)) {
    const bool is_space = c == '\n' || c == ' ';
    if (!is_space || (!line.empty() && line.back() != ' ')) line += is_space ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return printable(line);
}

// The parser recurses at every bracket.
void require_shallow(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (c == '(' || c == '{' || c == '<') {
      ++depth;
    } else if (c == ')' || c == '}' || (c == '>' && at > 0 && text[at - 1] != '=')) {
      depth = std::max(0, depth - 1);
    }
    if (depth > 4 * limits::nesting) {
      throw Error(ErrorCode::limit_exceeded, "the text nests too deeply");
    }
  }
}

}  // namespace

std::string parse_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos) {
    throw Error(ErrorCode::invalid_model, "this is not UTF-8 text")
        .hint("save ONNX text as UTF-8, and give a binary model a name that ends in .onnx");
  }
  require_shallow(text);
  onnx::ModelProto model;
  std::string complaint;
  try {
    const std::string terminated(text);
    onnx::OnnxParser parser(terminated.c_str());
    const auto status = parser.Parse(model);
    if (!status.IsOK()) complaint = status.ErrorMessage();
  } catch (const std::exception& error) {
    complaint = error.what();
  }
  if (!complaint.empty()) {
    throw Error(ErrorCode::invalid_model, "this is not valid ONNX text: " + on_one_line(complaint));
  }
  return model.SerializeAsString();
}

std::optional<std::string> checker_complaint(const std::string& model) {
  onnx::ModelProto proto = model_proto(model);
  try {
    // These two steps are the full check.
    onnx::checker::check_model(proto);
    const GuardedSchemas schemas;
    const onnx::ShapeInferenceOptions strict(/*check_type_val=*/true, /*strict_mode_val=*/1);
    onnx::shape_inference::InferShapes(proto, &schemas, strict);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return on_one_line(error.what());
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::detail
