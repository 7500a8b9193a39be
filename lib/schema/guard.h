#pragma once

// libonnx's inference believes its input: on some models it divides by zero, reads past the end of
// a list or never finishes. Every call of it goes through here. tools/fuzz/operators.py finds the
// cases.

#include <onnx/defs/schema.h>

#include <unordered_map>

#include "schema/onnx.h"

namespace onnx_surgeon::detail {

/// Runs the schema's inference, unless that is unsafe. Throws as that does.
void infer_guarded(const onnx::OpSchema& schema, onnx::InferenceContext& context);

/// ONNX's schemas, inferring through `infer_guarded`.
class GuardedSchemas final : public onnx::ISchemaRegistry {
 public:
  const onnx::OpSchema* GetSchema(const std::string& op_type, int opset,
                                  const std::string& domain) const override;

 private:
  mutable std::unordered_map<const onnx::OpSchema*, onnx::OpSchema> copies_;
};

}  // namespace onnx_surgeon::detail
