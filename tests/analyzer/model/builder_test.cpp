#include "analyzer/model/builder.hpp"

#include <gmock/gmock.h>

#include <array>
#include <limits>

#include "tests/support/environment.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright {

TEST(Builder, StacksShareTheirPrefixes) {
  const Profile profile = test::profile_of({{"a;b;c", 1}, {"a;b;d", 2}, {"a;e", 3}});
  EXPECT_EQ(profile.stacks().size(), 6);
  EXPECT_EQ(profile.total(profile.default_metric()), 6);
}

TEST(Builder, AnyStacksComeBackAsTheyWentIn) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const test::Weights weights = test::random_weights(seed, 100);
    EXPECT_EQ(test::weights_of(test::profile_of(weights)), weights);
  }
}

TEST(Builder, RowsAreSummedOrKeptWithTheirTimes) {
  const auto build = [](RowDetail detail) {
    ProfileBuilder builder(detail);
    builder.add_metric({"samples", "count"});
    const StackId stack = builder.stack(StackId::root, builder.frame("main"));
    for (const std::int64_t time : {5, 9}) builder.add_row(stack, ThreadId::none, std::array{time * 2}, time);
    return std::move(builder).build();
  };
  const Profile summed = build(RowDetail::summed);
  EXPECT_EQ(summed.row_values(MetricId{0})[0], 28);
  EXPECT_FALSE(summed.has_times());
  const Profile kept = build(RowDetail::per_sample);
  EXPECT_EQ(std::vector(kept.row_times().begin(), kept.row_times().end()), (std::vector<std::int64_t>{5, 9}));
}

TEST(Builder, ThreadsThatShareAStackKeepTheirOwnSums) {
  ProfileBuilder builder;
  builder.add_metric({"samples", "count"});
  const StackId stack = builder.stack(StackId::root, builder.frame("main"));
  for (const std::int32_t tid : {1, 2, 1, 2, 2}) {
    builder.add_row(stack, builder.thread({.tid = tid}), std::array<std::int64_t, 1>{1});
  }
  const Profile profile = std::move(builder).build();
  const auto values = profile.row_values(MetricId{0});
  EXPECT_EQ(std::vector(values.begin(), values.end()), (std::vector<std::int64_t>{2, 3}));
}

TEST(Builder, TotalsThatOverflowAreRefused) {
  const std::int64_t most = std::numeric_limits<std::int64_t>::max();
  EXPECT_THAT(test::error_from([&] { test::profile_of({{"a", most}, {"b", 1}}); }),
              testing::HasSubstr("2^63"));
}

TEST(Metric, ValuesPrintExactlyAndInTheirUnit) {
  EXPECT_EQ(format_decimal(1500, 3), "1.5");
  EXPECT_EQ(format_decimal(5, 3), "0.005");
  EXPECT_EQ(format_decimal(1000, 2), "10");
  EXPECT_EQ(format_decimal(0, 2), "0");
  EXPECT_EQ(format_value(1'250'000'000, {"cpu", "nanoseconds"}), "1.25 s");
  EXPECT_EQ(format_value(1200, {"cycles", "count"}), "1,200 cycles");
}

}  // namespace flamewright
