// PicoDet without post-processing: for each level, scores [B,n,C] and distributions [B,n,4*bins]
// over the distances from a cell's centre to the four sides of its box, in strides.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "boxes.h"
#include "grid.h"
#include "scores.h"

namespace onnx_surgeon::nms {
namespace {

struct Levels {
  std::vector<Value> scores;
  std::vector<Value> distances;
  Ints cell_counts;
};

bool have_one_width(const std::vector<Value>& values, const ConcreteFacts& concrete) {
  return std::ranges::all_of(values, [&](const Value& value) {
    return concrete.shape(value)[2] == concrete.shape(values[0])[2];
  });
}

std::optional<Levels> levels_of(const HeadContext& context, const std::vector<Value>& ends) {
  const ConcreteFacts& concrete = context.concrete;
  std::map<std::int64_t, std::vector<Value>, std::greater<>> by_count;
  for (const Value& end : ends) {
    const Ints shape = concrete.shape(end);
    if (shape.size() != 3) return std::nullopt;
    by_count[shape[1]].push_back(end);
  }
  Levels levels;
  for (auto& [count, pair] : by_count) {
    if (pair.size() != 2) return std::nullopt;
    const auto is_scores = [&](Value value) {
      return concrete.column(value, 0, 0).is_probability();
    };
    if (is_scores(pair[1])) std::swap(pair[0], pair[1]);
    // Where the graph cannot be followed, the exporter's order holds: scores first.
    const bool is_clear = is_scores(pair[0]) && concrete.column(pair[1], 0, 0).is_raw();
    if (!is_clear && !context.parsed.layout) return std::nullopt;
    levels.scores.push_back(pair[0]);
    levels.distances.push_back(pair[1]);
    levels.cell_counts.push_back(count);
  }
  if (ends.empty() || !have_one_width(levels.scores, concrete) ||
      !have_one_width(levels.distances, concrete)) {
    return std::nullopt;
  }
  const std::int64_t width = concrete.shape(levels.distances[0])[2];
  constexpr std::int64_t most_bins = 256;
  return width >= 8 && width % 4 == 0 && width <= 4 * most_bins ? std::optional(levels)
                                                                : std::nullopt;
}

std::int64_t stride_for(std::int64_t count, const Size& picture) {
  constexpr std::int64_t coarsest = 256;
  for (std::int64_t stride = 1; stride <= coarsest; stride *= 2) {
    if (cell_count(picture, stride) == count) return stride;
  }
  throw refusal(
      fmt::format("cannot decode a level of {} cells: no stride gives that many on a "
                  "picture of {}x{}",
                  count, picture[0], picture[1]));
}

Value decode(Builder& build, Value distributions, std::int64_t bins, const std::vector<Cell>& cells,
             DataType dtype) {
  std::vector<double> steps(static_cast<std::size_t>(bins));
  std::iota(steps.begin(), steps.end(), 0.0);
  std::vector<double> outwards;
  std::vector<double> centres;
  for (const auto& [x, y, stride] : cells) {
    outwards.insert(outwards.end(), {-stride, -stride, stride, stride});
    for (const double cell : {x, y, x, y}) centres.push_back((cell + 0.5) * stride);
  }
  const auto table = [&](const std::vector<double>& values, std::string_view name) {
    return build.constant(Tensor::of_doubles(dtype, {std::ssize(cells), 4}, values), name);
  };
  const Value by_side = build.op("Reshape", {distributions}, {{"shape", {0, 0, 4, bins}}});
  const Value odds = build.op("Softmax", {by_side}, {{"axis", 3}});
  const Value reach =
      build.op("MatMul", {odds, build.constant(Tensor::of_doubles(dtype, {bins}, steps), "bins")});
  return build.op("Add", {build.op("Mul", {reach, table(outwards, "cell_strides")}),
                          table(centres, "cell_centres")});
}

}  // namespace

std::optional<Head> picodet_head(const HeadContext& context, const std::vector<Value>& ends) {
  if (context.parsed.layout.value_or(Family::picodet) != Family::picodet) return std::nullopt;
  const auto levels = levels_of(context, ends);
  if (!levels) return std::nullopt;

  require_coding(context, false);
  const bool sigmoid = read_scores(context, {.tensor = levels->scores[0],
                                             .end = context.concrete.shape(levels->scores[0])[2],
                                             .are_vouched_for = true});
  const Size picture = network_size(context);
  Ints strides;
  for (const std::int64_t count : levels->cell_counts)
    strides.push_back(stride_for(count, picture));
  const ConcreteFacts& concrete = context.concrete;
  Builder& build = context.build;
  const DataType dtype = concrete.dtype(levels->distances[0]);
  const std::int64_t bins = concrete.shape(levels->distances[0])[2] / 4;
  const Value distributions = build.op("Concat", levels->distances, {{"axis", 1}});
  return Head{.boxes = decode(build, distributions, bins, cells_of(picture, strides), dtype),
              .scores = build.op("Concat", levels->scores, {{"axis", 1}}),
              .box_type = dtype,
              .score_type = concrete.dtype(levels->scores[0]),
              .class_count = concrete.shape(levels->scores[0])[2],
              .units = BoxUnits::pixels,
              .sigmoid = sigmoid,
              .description = fmt::format("PicoDet's raw heads, and decoded them with strides {} "
                                         "and {} bins",
                                         to_string(strides), bins)};
}

}  // namespace onnx_surgeon::nms
