#include "target-server/load/histogram.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

namespace flamewright::target {
namespace {

TEST(Histogram, PercentilesAreNeverLowAndWithinOnePercentAtEveryScale) {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> values(10'000);
  Histogram whole, part;
  for (std::uint64_t& value : values) {
    value = random() >> random() % 64;
    (value % 2 == 0 ? whole : part).record(value);
  }
  whole.merge(part);
  std::ranges::sort(values);
  for (int percent = 1; percent <= 100; ++percent) {
    const std::uint64_t exact = values[percent * 100 - 1];
    ASSERT_GE(whole.percentile(percent), exact);
    ASSERT_LE(whole.percentile(percent) - exact, exact / 100);
  }
}

TEST(Histogram, HoldsTheExtremes) {
  Histogram histogram;
  EXPECT_EQ(histogram.percentile(50), 0);
  histogram.record(0);
  histogram.record(10);
  EXPECT_EQ(histogram.mean(), 5);
  histogram.record(std::numeric_limits<std::uint64_t>::max());
  EXPECT_EQ(histogram.percentile(50), 10);
  EXPECT_EQ(histogram.percentile(100), std::numeric_limits<std::uint64_t>::max());
}

}  // namespace
}  // namespace flamewright::target
