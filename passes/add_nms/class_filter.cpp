#include "class_filter.h"
#include "onnx_surgeon/spelling.h"

#include <fmt/format.h>

#include <numeric>

namespace onnx_surgeon::nms {
namespace {

// Too low even as a logit, and twice it still fits float16.
constexpr double penalty = -10'000;
constexpr std::int64_t most_classes = 1'000'000;

void check_class(std::int64_t index, const Head& head, const char* flag) {
  if (head.class_count < 0 || index < head.class_count) return;
  throw Error(ErrorCode::invalid_argument,
              fmt::format("--{} has {}, but the model's classes are 0 to {}", flag, index,
                          head.class_count - 1));
}

Value all_but_best(const Head& head, Builder& build) {
  Ints classes(static_cast<std::size_t>(head.class_count));
  std::iota(classes.begin(), classes.end(), 0);
  const Value best = build.op("ArgMax", {head.scores}, {{"axis", 2}, {"keepdims", 1}});
  const Value others = build.op("Not", {build.op("Equal", {best, build.ints(classes)})});
  return build.op("Mul", {build.op("Cast", {others}, {{"to", head.score_type}}),
                          build.scalar(penalty, head.score_type)});
}

Value all_but(const Ints& wanted, const Head& head, Builder& build) {
  std::vector<double> penalties(static_cast<std::size_t>(head.class_count), penalty);
  for (const std::int64_t index : wanted) penalties[static_cast<std::size_t>(index)] = 0;
  return build.constant(Tensor::of_doubles(head.score_type, {head.class_count}, penalties),
                        "class_filter");
}

}  // namespace

void filter_classes(Head& head, const AddNmsOptions& options, Builder& build) {
  check_class(options.background_class.value_or(-1), head, "background-class");
  for (const std::int64_t index : options.classes) check_class(index, head, "classes");
  if (!options.best_class_only && options.classes.empty()) return;
  if (head.class_count < 0 || head.class_count > most_classes) {
    throw Error(ErrorCode::unsupported, spell_flag("best-class-only") + " and " +
                                            spell_option("classes") +
                                            fmt::format(" need a known number of classes, at "
                                                        "most {}",
                                                        most_classes));
  }
  if (options.best_class_only)
    head.scores = build.op("Add", {head.scores, all_but_best(head, build)});
  if (!options.classes.empty()) {
    head.scores = build.op("Add", {head.scores, all_but(options.classes, head, build)});
  }
}

}  // namespace onnx_surgeon::nms
