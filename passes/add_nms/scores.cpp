#include "scores.h"
#include "onnx_surgeon/spelling.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace onnx_surgeon::nms {
namespace {

enum class Meaning { unknown, probability, logit };

Error not_scores(const ScoreColumns& scores, std::int64_t index, std::string_view what) {
  return refusal(fmt::format("its column {} is no score, but {}", index, what)).at(scores.tensor);
}

Meaning meaning_of(const Column& column, const ScoreColumns& scores, std::int64_t index) {
  // Leaves room for the rounding of a quantised head.
  constexpr double slack = 0.01;
  const auto [low, high] = column.range;
  if (column.is_index) throw not_scores(scores, index, "an index, such as the best class's");
  if (column.grid_terms != 0) {
    throw not_scores(scores, index,
                     "a place in the picture, as keypoints of a face or pose model are");
  }
  if (low >= -slack && high <= 1 + slack) return Meaning::probability;
  if (std::isfinite(low) && std::isfinite(high) && (column.sigmoid || column.softmax)) {
    throw not_scores(scores, index, fmt::format("a number from {:g} to {:g}", low, high));
  }
  return column.is_raw() && !column.exponential && low < 0 ? Meaning::logit : Meaning::unknown;
}

/// The first column of each meaning.
std::map<Meaning, std::int64_t> meanings_of(const ConcreteFacts& concrete,
                                            const ScoreColumns& scores) {
  constexpr std::int64_t most_traced = 2048;
  std::map<Meaning, std::int64_t> found;
  Value logits;
  for (std::int64_t index = scores.first; index < scores.end; ++index) {
    // Of a very long list, the two ends are traced, where other things are put.
    if (index == scores.first + most_traced) index = std::max(index, scores.end - most_traced);
    const Column column = concrete.column(scores.tensor, scores.axis, index);
    const Meaning meaning = meaning_of(column, scores, index);
    found.emplace(meaning, index);
    if (meaning != Meaning::logit) continue;
    if (!logits) logits = column.layer;
    if (column.layer != logits) throw not_scores(scores, index, "the result of another layer");
  }
  return found;
}

}  // namespace

bool read_scores(const HeadContext& context, const ScoreColumns& scores) {
  const auto found = meanings_of(context.concrete, scores);
  const std::optional<bool> given = context.parsed.sigmoid;
  const auto error = [&](ErrorCode code, const std::string& cause) {
    return Error(code, cause).at(scores.tensor);
  };
  if (found.contains(Meaning::logit) && found.contains(Meaning::probability)) {
    throw not_scores(scores, found.at(Meaning::logit),
                     "a layer's raw result, as a segmentation model's mask coefficients are");
  }
  if (found.contains(Meaning::logit) && given != true) {
    throw error(ErrorCode::unsupported, "its scores pass through no Sigmoid or Softmax")
        .hint("if the model's own post-processing applies a sigmoid, add " +
              spell_option("score-activation", "sigmoid") +
              "; if it applies a softmax, as DETR's does, export the model with that");
  }
  if (found.contains(Meaning::probability) && given == true) {
    throw error(ErrorCode::invalid_argument,
                spell_option("score-activation") +
                    " contradicts the graph, in which these are probabilities already")
        .hint("leave it out");
  }
  if (found.contains(Meaning::unknown) && !given && !scores.are_vouched_for) {
    throw error(ErrorCode::unsupported, "the graph does not show that these are probabilities")
        .hint("if they all are, give " + spell_option("score-activation", "none") +
              "; for logits, give sigmoid");
  }
  return given.value_or(false);
}

}  // namespace onnx_surgeon::nms
