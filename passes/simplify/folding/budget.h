#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon::folding {

/// The larger of a share of the weights and a number of bytes.
struct Growth {
  double percent = 0;
  double bytes = 0;
};

Growth parse_growth(const std::string& text);

/// How much folding may grow a model. Small and large growths each have a share, and the folds of
/// one kind are made either all or not at all. Taking whichever came first would leave the rest to
/// a second run, which must change nothing.
class Budget {
 public:
  /// Thrown when a share is overspent. That share is then closed, and the pass must start again.
  struct Overspent {};

  Budget(const std::string& text, const Model& model);

  /// The most that any one fold may add.
  std::int64_t largest() const;
  bool allows(std::int64_t growth) const;
  /// Pays for a fold that makes `result` and frees the weights `freed`. A negative growth gives
  /// bytes back, to the share that paid for them.
  void spend(std::int64_t growth, const std::vector<Value>& freed, const Value& result);
  void restart();
  std::int64_t total() const { return total_; }

 private:
  struct Share {
    std::int64_t limit = 0;
    std::int64_t spent = 0;
  };

  std::int64_t total_;
  std::array<Share, 2> shares_{};
  /// What the small share has paid for a weight, over the chain of folds that made it.
  std::unordered_map<Value, std::int64_t> paid_in_small_;
};

}  // namespace onnx_surgeon::folding
