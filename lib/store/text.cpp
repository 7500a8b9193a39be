// ONNX text, in and out.

#include "onnx_surgeon/io.h"
#include "schema/libonnx.h"
#include "store/plan.h"

namespace onnx_surgeon {

Model from_text(std::string_view text) { return from_bytes(detail::parse_text(text)); }

std::string to_text(const Model& model) { return detail::print_text(to_bytes(model)); }

detail::SavePlan detail::plan_text(const Model& model) {
  const std::string bytes = to_bytes(model);
  const std::string text = print_text(bytes);
  std::optional<std::string> loss;
  try {
    loss = first_difference(bytes, to_bytes(from_text(text)));
  } catch (const Error& error) {
    loss = "a part that ONNX's parser cannot read back (" + error.message() + ")";
  }
  if (loss) {
    throw Error(ErrorCode::unsupported, "ONNX text cannot hold " + *loss).hint("save it as .onnx");
  }
  SavePlan plan;
  plan.model.raw(text);
  return plan;
}

}  // namespace onnx_surgeon
