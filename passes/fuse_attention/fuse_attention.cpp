#include "onnx_surgeon/passes/fuse_attention.h"

#include <fmt/format.h>

#include <memory>
#include <unordered_map>

#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/traits.h"
#include "write.h"

namespace onnx_surgeon {
namespace attention {
namespace {

/// The rules, and what they have to say afterwards.
class Fuser {
 public:
  explicit Fuser(const FuseAttentionOptions& options) : options_(options) {}

  std::vector<Rule> rules() {
    const auto learn = [this](const Node& node, Patch& patch) {
      if (node.input(1) && node.output()) context(patch).sizes.learn(node);
      return no_match;
    };
    const auto fuse = [this](const Node& node, Patch& patch) { return try_fusing(node, patch); };
    return {{"learn-sizes", {"Reshape"}, learn, 1},
            {"fuse-attention", {"MatMul", "Einsum", "Gemm"}, fuse, 1}};
  }

  /// `rewriting` is the driver's report.
  Report report(const Model& model, const Report& rewriting) const {
    Report report{.changes = rewriting.changes, .warnings = rewriting.warnings};
    Remarks stays;
    std::size_t left = 0;
    std::size_t present = 0;
    for (const Graph* graph : model.graphs()) {
      for (const Node& node : graph->nodes()) {
        if (node.op_type().ends_with("Attention")) ++present;
        if (!node.is("Softmax")) continue;
        ++left;
        stays.add(describe(node), "not fused, as " + reason_against(node));
      }
    }
    report.counts = {{"fused", fused_}, {"declined", left}, {"masked rows", differing_}};
    if (fused_ > 0) {
      report.notes.push_back("wrote " + counted(fused_, "Attention node"));
    } else if (left > 0) {
      report.warnings.emplace_back("nothing was fused");
    } else {
      report.warnings.push_back(
          "nothing was fused: the model has no Softmax" +
          (present > 0 ? ", and has " + counted(present, "attention node") + " already" : ""));
    }
    stays.append_to(fused_ > 0 ? report.notes : report.warnings);
    remarks_.append_to(report.notes);
    differences_.append_to(report.warnings);
    return report;
  }

 private:
  Context& context(const Patch& patch) {
    if (!context_) context_ = std::make_unique<Context>(patch.facts(), options_);
    return *context_;
  }

  Outcome try_fusing(const Node& node, Patch& patch) {
    if (patch.opset() < find_operator_row("Attention")->since || !node.output()) return no_match;
    const auto candidate = find_candidate(node, context(patch).sizes);
    if (!candidate) return no_match;
    const Fusion fusion = write_attention(*candidate, patch, context(patch));
    if (!fusion.outcome.applied) {
      reasons_[candidate->softmax] = fusion.outcome.reason;
      return fusion.outcome;
    }
    ++fused_;
    // The new node takes this one's name.
    const std::string subject =
        "attention " + quote(node.name().empty() ? node.output().name() : node.name());
    if (!fusion.masked_rows.empty()) {
      ++differing_;
      differences_.add(
          subject, "a query whose keys are all masked, as by left padding, " + fusion.masked_rows);
    }
    for (const std::string& note : fusion.notes) remarks_.add(subject, note);
    return fusion.outcome;
  }

  std::string reason_against(const Node& softmax) const {
    if (const auto found = reasons_.find(softmax); found != reasons_.end()) return found->second;
    if (softmax.graph().function()) return "it is in a function; run --pass inline first";
    for (const Use& use : softmax.output() ? softmax.output().uses() : std::vector<Use>()) {
      if (use.node.is("MatMul")) return "the ranks around it are unknown, or less than 2";
      if (has_trait(use.node, Trait::quantizes)) return "its result is quantised";
    }
    return "its result does not go straight into a matrix product";
  }

  FuseAttentionOptions options_;
  std::unique_ptr<Context> context_;
  std::unordered_map<Node, std::string> reasons_;
  Remarks differences_;
  Remarks remarks_;
  std::size_t fused_ = 0;
  std::size_t differing_ = 0;
};

}  // namespace
}  // namespace attention

Report fuse_attention(Model& model, const FuseAttentionOptions& options) {
  const int first_opset = find_operator_row("Attention")->since;
  if (model.opset() < first_opset) {
    throw Error(
        ErrorCode::unsupported,
        fmt::format("Attention needs opset {}, and the model has {}", first_opset, model.opset()))
        .hint(fmt::format("run --pass set-opset={} first", first_opset));
  }
  attention::Fuser fuser(options);
  const Report rewriting = rewrite(model, fuser.rules(), {.trust_dim_names = true});
  return fuser.report(model, rewriting);
}

void declare_fuse_attention(Registry& registry) {
  registry
      .add_pass("fuse-attention", "Write the Attention operator for attention made of primitives",
                fuse_attention)
      .keeps_meaning()
      .option("onnxruntime-only", &FuseAttentionOptions::onnxruntime_only,
              "Also write what TensorRT refuses: a soft cap, values with another head size, and "
              "softmax_precision");
}

}  // namespace onnx_surgeon
