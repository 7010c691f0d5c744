#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/formats/reading.hpp"

// Weights as text formats write them, and their way into a profile.
namespace flamewright {

// digits / 10^scale
struct Decimal {
  std::int64_t digits = 0;
  std::int8_t scale = 0;
  bool rounded = false;    // it had more decimals than are kept
  bool ambiguous = false;  // "1,234", read as 1234
  bool too_large = false;
};

// "12", "+12", "0.25", ".5", "1e3", "1,234,567", "1_000", "0,25", "1.234,5", "0x1f". Empty for anything else.
std::optional<Decimal> parse_decimal(std::string_view text);

// The shortest decimal that reads back as `value`, which must be finite.
Decimal to_decimal(double value);

// later - earlier
Decimal difference(Decimal later, Decimal earlier);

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
