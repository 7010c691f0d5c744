#include "analyzer/formats/weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "analyzer/base/text.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright {

void DecimalRows::add(StackId stack, ThreadId thread, std::span<const Decimal> weights) {
  ProfileBuilder& builder = reading_.builder;
  for (const Decimal& weight : weights) {
    if (weight.scale <= scale_) continue;
    scale_ = static_cast<unsigned char>(weight.scale);
    for (std::size_t metric = 0; metric < builder.peek().metrics().size(); ++metric) {
      builder.raise_scale(static_cast<MetricId>(metric), scale_);
    }
  }
  values_.clear();
  for (const Decimal& weight : weights) {
    std::int64_t value = weight.digits;
    bool overflows = weight.too_large;
    for (int missing = scale_ - weight.scale; missing > 0 && !overflows; --missing) {
      overflows = __builtin_mul_overflow(value, 10, &value);
    }
    if (overflows) {
      throw Error({}, "a weight is over the limit of 2^63 - 1 units of the file's last decimal place",
                  "Write the weights in a larger unit or with fewer decimals.");
    }
    rounded_ += weight.rounded ? 1 : 0;
    ambiguous_ += weight.ambiguous ? 1 : 0;
    values_.push_back(value);
  }
  builder.add_row(stack, thread, values_);
}

Metric metric_for_noun(std::string_view noun) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kTimeUnits{{
      {"nanoseconds", "ns nsec nsecs"},
      {"microseconds", "us µs usec usecs"},
      {"milliseconds", "ms msec msecs"},
      {"seconds", "s sec secs"},
  }};
  for (auto [unit, spellings] : kTimeUnits) {
    bool matches = noun == unit;
    while (!matches && !spellings.empty()) matches = scan::take_word(spellings) == noun;
    if (matches) return {"time", std::string(unit)};
  }
  if (noun == "bytes") return {"space", "bytes"};
  return {std::string(noun.empty() ? "samples" : noun), std::string(kCountUnit)};
}

void DecimalRows::finish() {
  if (rounded_ > 0) {
    reading_.caution("rounded-weights",
                     fmt::format("rounded {} to {} decimals", counted(rounded_, "weight"), kKeptDecimals));
  }
  if (ambiguous_ > 0) {
    reading_.caution(
        "ambiguous-comma",
        fmt::format("took the comma in {} such as 1,234 to mark thousands", counted(ambiguous_, "weight")),
        "If it marks decimals, write a point instead.");
  }
}

}  // namespace flamewright
