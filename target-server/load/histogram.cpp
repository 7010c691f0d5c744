#include "target-server/load/histogram.hpp"

#include <algorithm>
#include <bit>

namespace flamewright::target {

void Histogram::record(std::uint64_t value) {
  const int shift = std::max(static_cast<int>(std::bit_width(value)) - kPrecisionBits - 1, 0);
  ++buckets_[(shift << kPrecisionBits) + (value >> shift)];
  ++count_;
  sum_ += static_cast<double>(value);
  max_ = std::max(max_, value);
}

void Histogram::merge(const Histogram& other) {
  for (std::size_t index = 0; index < buckets_.size(); ++index) buckets_[index] += other.buckets_[index];
  count_ += other.count_;
  sum_ += other.sum_;
  max_ = std::max(max_, other.max_);
}

std::uint64_t Histogram::percentile(double percent) const {
  std::uint64_t seen = 0;
  for (std::uint64_t index = 0; index < buckets_.size(); ++index) {
    seen += buckets_[index];
    if (seen == 0 || static_cast<double>(seen) * 100 < percent * static_cast<double>(count_)) continue;
    const std::uint64_t shift = std::max<std::uint64_t>(index >> kPrecisionBits, 1) - 1;
    const std::uint64_t leading = index - (shift << kPrecisionBits);
    return std::min(((leading + 1) << shift) - 1, max_);
  }
  return max_;
}

}  // namespace flamewright::target
