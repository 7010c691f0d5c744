#pragma once

#include <array>
#include <cstdint>

namespace flamewright::target {

// Counts values in buckets under 1% wide, in fixed memory. The mean and the maximum are exact.
class Histogram {
 public:
  void record(std::uint64_t value);
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  std::uint64_t max() const { return max_; }
  double mean() const { return count_ == 0 ? 0 : sum_ / static_cast<double>(count_); }
  // The least value that `percent` of all do not exceed, rounded up to its bucket's end.
  std::uint64_t percentile(double percent) const;

 private:
  static constexpr int kPrecisionBits = 7;

  std::array<std::uint64_t, (65 - kPrecisionBits) << kPrecisionBits> buckets_{};
  std::uint64_t count_ = 0, max_ = 0;
  double sum_ = 0;
};

}  // namespace flamewright::target
