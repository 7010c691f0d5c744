#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/formats/decimal.hpp"
#include "analyzer/formats/reading.hpp"

// The way of weights that were text into a profile.
namespace flamewright {

// Adds rows of decimals, raising the scale of the metrics, which share one, as far as they need.
class DecimalRows {
 public:
  explicit DecimalRows(Reading& reading) : reading_(reading) {}

  // `weights` go with the builder's metrics in order. Throws Error, without a place, on overflow.
  void add(StackId stack, ThreadId thread, std::span<const Decimal> weights);
  // Cautions about what was rounded or could be read in two ways.
  void finish();

 private:
  Reading& reading_;
  int scale_ = 0;
  std::vector<std::int64_t> values_;
  std::int64_t rounded_ = 0;
  std::int64_t ambiguous_ = 0;
};

// The metric for a word that follows or names weights: "samples", "ms", "usecs", "bytes".
Metric metric_for_noun(std::string_view noun);

}  // namespace flamewright
