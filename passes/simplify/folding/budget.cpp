#include "budget.h"

#include <algorithm>
#include <charconv>

#include "folding.h"
#include "onnx_surgeon/census.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::folding {
namespace {

/// About what a node takes in a file: growth up to this costs nothing.
constexpr std::int64_t node_bytes = 128;

std::size_t share_for(std::int64_t growth) {
  return std::cmp_greater(std::abs(growth), trivial_bytes) ? 1 : 0;
}

std::int64_t bytes_allowed(const Growth& growth, const Model& model) {
  const double share =
      growth.percent > 0 ? static_cast<double>(weight_bytes(model)) * growth.percent / 100 : 0;
  return static_cast<std::int64_t>(std::min(std::max(share, growth.bytes), 1e15));
}

}  // namespace

Growth parse_growth(const std::string& text) {
  if (text == "auto") return {.percent = 5, .bytes = 65536};
  double amount = -1;
  std::string unit =
      ascii::upper(std::from_chars(text.data(), text.data() + text.size(), amount).ptr);
  std::erase(unit, ' ');
  if (unit.ends_with("IB")) unit.resize(unit.size() - 2);
  if (unit.ends_with('B')) unit.pop_back();
  const std::size_t power = unit.empty() ? 0 : std::string_view("KMG").find(unit) + 1;
  if (!(amount >= 0) || unit.size() > 1 || (power == 0 && !unit.empty() && unit != "%")) {
    throw Error(ErrorCode::invalid_argument, quote(text) + " is not a size")
        .hint("write 0, 500KB, 2MB, 10% or auto");
  }
  if (unit == "%") return {.percent = std::min(amount, 1e12)};
  return {.bytes = amount * static_cast<double>(1U << (10 * power))};
}

Budget::Budget(const std::string& text, const Model& model)
    : total_(bytes_allowed(parse_growth(text), model)) {
  shares_[0].limit = std::min(total_ / 2, 16384 + total_ / 16);
  shares_[1].limit = total_ - shares_[0].limit;
}

std::int64_t Budget::largest() const {
  const auto small = std::min<std::int64_t>(shares_[0].limit, trivial_bytes);
  return node_bytes + std::max(small, shares_[1].limit);
}

bool Budget::allows(std::int64_t growth) const {
  return growth - node_bytes <= shares_.at(share_for(growth)).limit;
}

void Budget::spend(std::int64_t growth, const std::vector<Value>& freed, const Value& result) {
  std::int64_t in_small = 0;
  for (const Value& weight : freed) {
    if (const auto paid = paid_in_small_.extract(weight)) in_small += paid.mapped();
  }
  const std::int64_t refund = std::clamp<std::int64_t>(-growth, 0, in_small);
  const std::int64_t cost =
      growth > 0 ? std::max<std::int64_t>(growth - node_bytes, 0) : growth + refund;
  Share& share = shares_.at(share_for(growth));
  shares_[0].spent -= refund;
  share.spent += cost;
  in_small += (share_for(growth) == 0 && cost > 0 ? cost : 0) - refund;
  if (in_small > 0) paid_in_small_[result] += in_small;
  if (share.limit == 0 || share.spent <= share.limit) return;
  share.limit = 0;
  throw Overspent();
}

void Budget::restart() {
  for (Share& share : shares_) share.spent = 0;
  paid_in_small_.clear();
}

}  // namespace onnx_surgeon::folding
