#include "onnx_surgeon/check.h"

#include <array>

#include "ir/expansion.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/spelling.h"
#include "schema/libonnx.h"
#include "store/output_types.h"
#include "wire/encode.h"

namespace onnx_surgeon {
namespace {

std::string remedy_for(const Model& model, std::string_view complaint) {
  const auto remedies = std::to_array<std::pair<std::string_view, std::string>>({
      {"topologically sorted", spell_pass("toposort") + " mends this"},
      {"Inferred shape and existing shape differ",
       spell_pass("infer-shapes") + " corrects declared shapes"},
      {"Inferred elem type differs", spell_pass("infer-shapes") + " corrects declared types"},
      {"Field 'type' of 'value_info' is required",
       spell_pass("infer-shapes") + " declares missing types"},
      {"Field 'shape' of 'type' is required", spell_pass("infer-shapes") +
                                                  " declares an output's shape, and " +
                                                  spell_pass("set-shapes") + " an input's"},
      {"is deprecated in domain_version",
       spell_pass("set-opset", "N") + " replaces deprecated operators"},
  });
  for (const auto& [sign, remedy] : remedies) {
    if (complaint.find(sign) != std::string_view::npos) return remedy;
  }
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) {
      // The checker passes over the nodes of an imported domain that it does not know.
      if (!node.is_standard() && node.opset() != 0) continue;
      if (complaint.find(node.op_type()) != std::string_view::npos && find_custom_operator(node)) {
        return spell_pass("lower") + " writes " + printable(node.op_type()) +
               " in standard operators";
      }
    }
  }
  return "";
}

}  // namespace

void check(const Model& model) {
  detail::require_bounded_expansion(model);
  const auto complaint =
      detail::checker_complaint(detail::encode_skeleton(model, detail::output_types_of(model)));
  if (complaint)
    throw Error(ErrorCode::invalid_model, *complaint).hint(remedy_for(model, *complaint));
}

}  // namespace onnx_surgeon
