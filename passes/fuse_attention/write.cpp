#include "write.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "causal.h"
#include "layout.h"

namespace onnx_surgeon::attention {
namespace {

/// Queries and keys that were widened are so for the range of their products.
DataType attention_type(const Candidate& candidate, const Inference& facts) {
  const DataType scored = facts.dtype(candidate.scoring.left.value);
  const DataType mixed = facts.dtype(candidate.mixing.right.value);
  for (const DataType dtype : {scored, mixed}) {
    need(is_floating(dtype) && (bit_width(dtype) == 32 || bit_width(dtype) == 16),
         "ONNX Runtime has no Attention for its element type");
  }
  return scored == mixed ? scored : DataType::float32;
}

/// The next number of the type after its lowest.
double above_lowest(DataType dtype) {
  const int digits = dtype == DataType::float16 ? 11 : dtype == DataType::bfloat16 ? 8 : 24;
  return std::ldexp(1.0, std::ilogb(largest_of(dtype)) + 1 - digits) - largest_of(dtype);
}

class AttentionWriter {
 public:
  AttentionWriter(const Candidate& candidate, Patch& patch, Context& context)
      : found_(candidate),
        patch_(patch),
        context_(context),
        bounds_(context.bounds),
        dtype_(attention_type(candidate, patch.facts())),
        nodes_(patch, candidate.mixing.node, context.sizes, context.made),
        layout_(candidate, nodes_),
        in_(layout_.operands(dtype_)) {}

  Fusion write() {
    for (const ScoreStep& step : found_.steps) apply(step);
    check_heads();
    const bool expands = match_batches();
    need(!expands || found_.shape_readers.empty(), "the shape of its broadcast scores is read");
    if (assumes_sizes_) {
      fusion_.notes.emplace_back(
          "its queries, keys and values are taken to have one batch size and matching heads; the "
          "runtime stops if they have not");
    }
    if (!context_.options.onnxruntime_only) check_for_tensorrt();

    Attributes attributes = settings();
    std::vector<Value> inputs{in_.queries, in_.keys, in_.values};
    if (is_causal()) {
      attributes.emplace_back("is_causal", 1);
    } else if (bias_ && bounds_.of(bias_).only() != 0.0) {
      settle_masked_rows();
      inputs.push_back(full_mask());
    }
    const Node& last = found_.mixing.node;
    Value attended = patch_.op("Attention", inputs, attributes);
    if (guards_result_)
      attended = nodes_.op("Where", {nodes_.op("IsNaN", {attended}), scalar(0), attended});
    const Value result =
        layout_.restored(nodes_.typed(attended, patch_.facts().dtype(last.output())));
    fusion_.outcome = patch_.replace(last, result);
    for (const Node& reader : found_.shape_readers)
      patch_.replace(reader, layout_.shape_for(reader));
    return fusion_;
  }

 private:
  Dim dim(Value value, Axis axis) const { return layout_.dim(value, axis); }
  Value scalar(double number) { return nodes_.scalar(number, dtype_); }

  /// An operand of a step, with rank 4 and Attention's type.
  Value numbers(Value value, const ScoreStep& step) {
    const DataType own = patch_.facts().dtype(value);
    if (largest_of(own) > largest_of(dtype_)) {
      // What is finite must stay so.
      const Bounds range = bounds_.of(value);
      if (range.low < -largest_of(dtype_) && !range.minus_infinity)
        value = nodes_.op("Max", {value, nodes_.scalar(-largest_of(dtype_), own)});
    }
    return layout_.against_scores(nodes_.typed(value, dtype_), step.shape, in_.queries);
  }

  /// Keeps this true: the scores are the scaled product, perhaps capped, plus `bias_`.
  void apply(const ScoreStep& step) {
    using enum ScoreStep::Kind;
    switch (step.kind) {
      case tanh:
        need(!bias_ && !cap_, "its scores are capped after the mask");
        cap_ = 1;
        break;
      case scale:
        need(step.number > 0 || !bias_, "its mask is scaled by a number that is not positive");
        (cap_ ? *cap_ : in_.scale) *= step.number;
        if (bias_ && step.number != 1) bias_ = nodes_.op("Mul", {bias_, scalar(step.number)});
        if (replaced_by_) *replaced_by_ *= step.number;
        break;
      case multiply:
      case divide:
        scale_queries(step.kind == multiply ? "Mul" : "Div", numbers(step.operand, step));
        break;
      case add:
      case subtract: {
        Value term = numbers(step.operand, step);
        if (step.kind == subtract) term = nodes_.op("Neg", {term});
        bias_ = bias_ ? nodes_.op("Add", {bias_, term}) : term;
        break;
      }
      case clamp:
        note_replacement(step.operand, "its scores are clamped");
        if (bias_) bias_ = nodes_.op("Max", {bias_, numbers(step.operand, step)});
        break;
      case keep_where:
      case drop_where:
        select(step);
        break;
    }
  }

  void scale_queries(const std::string& op_type, Value factor) {
    need(dim(factor, column_axis) == 1 && !cap_ && !replaced_by_,
         "its scores are multiplied by a tensor that cannot scale the queries instead");
    in_.queries = nodes_.op(op_type, {in_.queries, factor});
    if (bias_) bias_ = nodes_.op(op_type, {bias_, factor});
  }

  /// A score that is replaced by a very low number weighs as little as one to which it is added.
  void note_replacement(Value fill, const char* otherwise) {
    const double high = bounds_.of(fill).high;
    need(high <= masking_bias, otherwise);
    replaced_by_ = std::max(high, replaced_by_.value_or(high));
  }

  void select(const ScoreStep& step) {
    const std::optional<double> before = replaced_by_;
    note_replacement(step.fill, "some scores are replaced by a number that does not mask them");
    auto number = bounds_.of(step.fill).only();
    if (step.is_zeroed) {
      replaced_by_ = before;
      number = -std::numeric_limits<double>::infinity();
    }
    if (number && std::isfinite(*number)) number = std::max(*number, -largest_of(dtype_));
    const Value fill = number ? scalar(*number) : numbers(step.fill, step);
    const Value open = bias_ ? bias_ : scalar(0);
    const Value condition = layout_.against_scores(step.operand, step.shape, in_.queries);
    const bool keeps = step.kind == ScoreStep::Kind::keep_where;
    bias_ = nodes_.op("Where", {condition, keeps ? open : fill, keeps ? fill : open});
  }

  void check_heads() {
    const Dim of_queries = dim(in_.queries, head_axis);
    const Dim of_keys = dim(in_.keys, head_axis);
    const Dim of_values = dim(in_.values, head_axis);
    need(!can_differ(of_keys, of_values), "its keys and values differ in their heads");
    need(of_queries != 1 || of_keys == 1, "one head of queries serves several of keys");
    const bool divides = of_keys == 1 || (of_queries.size() && of_keys.size());
    assumes_sizes_ = of_keys != of_values || (of_queries != of_keys && !divides);
  }

  /// MatMul broadcasts the batch, and Attention does not. Returns whether an operand is expanded.
  bool match_batches() {
    std::vector<Value> sources;
    const auto is_new = [&](Value value) {
      return dim(value, batch_axis) != 1 && std::ranges::all_of(sources, [&](Value source) {
               return can_differ(dim(source, batch_axis), dim(value, batch_axis));
             });
    };
    for (const Value operand : {in_.queries, in_.keys, in_.values}) {
      if (is_new(operand)) sources.push_back(operand);
    }
    if (sources.empty() && bias_ && is_new(bias_)) sources.push_back(bias_);
    if (sources.empty()) return false;
    const Dim common = dim(sources.front(), batch_axis);
    bool expands = false;
    for (Value* operand : {&in_.queries, &in_.keys, &in_.values}) {
      const Dim own = dim(*operand, batch_axis);
      if (sources.size() == 1 && own != 1) {
        assumes_sizes_ = assumes_sizes_ || own != common;
        continue;
      }
      Value target;
      for (const Value source : sources) {
        const Value one = nodes_.list({nodes_.size_of(source, batch_axis), {1}, {1}, {1}});
        target = target ? nodes_.op("Max", {target, one}) : one;
      }
      *operand = nodes_.op("Expand", {*operand, target});
      expands = true;
    }
    need(!expands || found_.mixing.perm.size() <= 4, "its stack of scores is broadcast");
    return expands;
  }

  void check_for_tensorrt() {
    need(!cap_, "TensorRT refuses a soft cap; --onnxruntime-only fuses it");
    need(!can_differ(dim(in_.keys, column_axis), dim(in_.values, column_axis)),
         "TensorRT refuses values with another head size than the keys; --onnxruntime-only fuses "
         "it");
    // Its builder has no fallback for an Attention that none of its kernels takes.
    constexpr std::int64_t smallest_head = 9;
    constexpr std::int64_t largest_head = 256;
    const auto head = dim(in_.keys, column_axis).size();
    if (head && (*head < smallest_head || *head > largest_head)) {
      fusion_.notes.emplace_back(
          "TensorRT-RTX may have no kernel for its head size; --pass target writes it out");
    } else if (dtype_ == DataType::float32) {
      fusion_.notes.emplace_back("TensorRT-RTX builds few in float32; for that, add --pass fp16");
    }
  }

  Attributes settings() {
    need(cap_.value_or(1) > 0, "its soft cap is not positive");
    const double scale = std::abs(in_.scale * cap_.value_or(1));
    need(scale >= std::numeric_limits<float>::min() && scale <= std::numeric_limits<float>::max(),
         "its scale is zero or out of range");
    // ONNX takes the root of the scale.
    if (in_.scale < 0) in_.queries = nodes_.op("Neg", {in_.queries});
    Attributes attributes{{"scale", scale}};
    if (cap_) attributes.emplace_back("softcap", *cap_);
    const bool is_wider =
        dtype_ != DataType::float32 && patch_.facts().dtype(found_.softmax.output()) != dtype_;
    if (is_wider && context_.options.onnxruntime_only)
      attributes.emplace_back("softmax_precision", DataType::float32);
    return attributes;
  }

  /// Only for square scores, as runtimes need not agree on where the diagonal of others lies.
  bool is_causal() {
    const Dim length = dim(in_.queries, row_axis);
    return bias_ && length == dim(in_.keys, row_axis) &&
           is_causal_mask(bias_, length, context_.sizes, bounds_);
  }

  /// Keeps what a wholly masked row gives where that can be done, and notes where it cannot.
  void settle_masked_rows() {
    // Any ordinary score is lost in the rounding when it is added to less than this.
    constexpr double absorbing = -1e15;
    const Bounds rows = context_.likely_bounds.of_each_row(bias_);
    const bool gives_zeros = found_.guards_nans || found_.steps.back().is_zeroed;
    if (rows.minus_infinity && !gives_zeros) fusion_.masked_rows = "gave NaN and now gives zeros";
    if (replaced_by_ > absorbing && rows.low <= *replaced_by_)
      fusion_.masked_rows = "gave the mean of the values and now attends to them all";
    if (rows.low < above_lowest(dtype_)) raise_mask();
    if (rows.minus_infinity && gives_zeros) avoid_nans();
  }

  /// ONNX Runtime 1.26 and earlier give NaN for a row of minus infinity, which would spread to
  /// every token in the next layer. For a row of false they do not.
  void avoid_nans() {
    const Bounds all = bounds_.of(bias_);
    guards_result_ = all.low != 0 || all.high != 0;
    if (guards_result_) return;
    fusion_.notes.emplace_back(
        "a wholly masked row still gives zeros, but the mean of the values in ONNX Runtime 1.26 "
        "and earlier");
    const auto choice = bias_.producer_if("Where");
    if (choice && bounds_.of(choice->input(1)).only() == 0.0 &&
        bounds_.of(choice->input(2)).only().value_or(0) != 0) {
      bias_ = layout_.against_scores(choice->input(0), Shape(4), in_.queries);
    } else {
      bias_ = nodes_.op("Equal", {bias_, scalar(0)});
    }
  }

  /// Unlike ONNX's definition, ONNX Runtime 1.32 takes the lowest finite number for minus infinity.
  void raise_mask() {
    fusion_.notes.emplace_back(
        "its mask now stops just above the lowest number, so that a wholly masked row still gives "
        "the mean of the values in ONNX Runtime");
    const double lowest = -largest_of(dtype_);
    const Value next = scalar(above_lowest(dtype_));
    if (const auto choice = bias_.producer_if("Where")) {
      for (const std::size_t side : {1U, 2U}) {
        if (number_in(choice->input(side), patch_.facts()) != lowest ||
            context_.likely_bounds.of(choice->input(3 - side)).low < above_lowest(dtype_)) {
          continue;
        }
        std::vector<Value> inputs = choice->inputs();
        inputs[side] = next;
        bias_ = layout_.against_scores(nodes_.op("Where", inputs), Shape(4), in_.queries);
        return;
      }
    }
    if (context_.likely_bounds.of(bias_).minus_infinity) {
      bias_ = nodes_.op("Where", {nodes_.op("Equal", {bias_, scalar(lowest)}), next, bias_});
    } else {
      bias_ = nodes_.op("Max", {bias_, next});
    }
  }

  /// ONNX Runtime broadcasts a mask over the batch and the heads, but not over queries or keys.
  Value full_mask() {
    const auto missing = [&](Value source, Axis axis) {
      return dim(bias_, axis) == dim(source, row_axis) ? Size{1} : nodes_.size_of(source, row_axis);
    };
    const Size rows = missing(in_.queries, row_axis);
    const Size columns = missing(in_.keys, column_axis);
    if (rows.dim == 1 && columns.dim == 1) return bias_;
    return nodes_.op("Expand", {bias_, nodes_.list({rows, columns})});
  }

  const Candidate& found_;
  Patch& patch_;
  Context& context_;
  MaskBounds& bounds_;
  DataType dtype_;
  SharedNodes nodes_;
  Layout layout_;
  Operands in_;
  Value bias_;
  std::optional<double> cap_;
  /// The highest number that takes the place of masked scores.
  std::optional<double> replaced_by_;
  /// The batch sizes or head counts of the operands are not provably equal.
  bool assumes_sizes_ = false;
  bool guards_result_ = false;
  Fusion fusion_;
};

}  // namespace

Fusion write_attention(const Candidate& candidate, Patch& patch, Context& context) {
  if (!candidate.obstacle.empty()) return {decline(candidate.obstacle)};
  try {
    return AttentionWriter(candidate, patch, context).write();
  } catch (const Declined& declined) {
    return {decline(declined.reason)};
  }
}

}  // namespace onnx_surgeon::attention
