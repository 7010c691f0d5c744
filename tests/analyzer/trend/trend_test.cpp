#include <gmock/gmock.h>

#include <random>

#include "analyzer/trend/change_points.hpp"
#include "analyzer/trend/commit_trend.hpp"

namespace flamewright {
namespace {

// Commit n is checked against commit `base_of(n)`, on a machine of another speed each time.
Trend trend_of(const std::vector<double>& costs, unsigned seed, std::size_t (*base_of)(std::size_t)) {
  constexpr double kError = 0.2;
  std::mt19937 random(seed);
  std::vector<HistoryEntry> history;
  for (std::size_t at = 1; at < costs.size(); ++at) {
    const double percent = 100 * (costs[at] / costs[base_of(at)] - 1);
    history.push_back({{std::to_string(base_of(at))},
                       {std::to_string(at)},
                       0,
                       {{"parse",
                         "run",
                         costs[base_of(at)] * std::uniform_real_distribution<>(1, 2)(random),
                         {percent + std::normal_distribution<>(0, kError)(random), kError, 30},
                         {{"grows", percent}}}}});
  }
  return trends_of_history(history).at(0);
}

std::size_t parent(std::size_t commit) { return commit - 1; }
std::size_t release(std::size_t /*commit*/) { return 0; }

TEST(History, AStepAndACreepAreToldApartWhateverEachCommitWasCheckedAgainst) {
  std::vector<double> costs{100};
  while (costs.size() < 40) costs.push_back(costs.back() * (costs.size() == 17 ? 1.05 : 1.0025));
  for (const auto base_of : {parent, release}) {
    const Trend trend = trend_of(costs, 1, base_of);
    ASSERT_EQ(trend.changes.size(), 2);
    EXPECT_EQ(trend.points[trend.changes[0].to].label, "17");
    EXPECT_NEAR(trend.changes[0].percent.value, 5, 0.8);
    EXPECT_TRUE(trend.changes[1].creep);
    EXPECT_NEAR(trend.changes[1].percent.value, 10, 3);  // 1.0025 ^ 38
    EXPECT_EQ(trend.changes[1].functions.at(0).first, "grows");
  }
}

TEST(History, NoiseIsSeldomAChange) {
  std::size_t alarms = 0;
  for (unsigned seed = 0; seed < 200; ++seed)
    alarms += trend_of(std::vector(60, 100.0), seed, parent).changes.size();
  EXPECT_LE(alarms, 10);
}

TEST(History, AGapIsDrawnFlatAndSaid) {
  const Trend trend = trends_of_history({{{"a"}, {"b"}, 0, {{"parse", "run", 100, {0, 0.2, 9}}}},
                                         {{"c"}, {"d"}, 0, {{"parse", "run", 900, {0, 0.2, 9}}}}})
                          .at(0);
  EXPECT_DOUBLE_EQ(trend.points.back().cost, 100);
  EXPECT_THAT(trend.warnings.at(0), testing::HasSubstr("1 gap, the first from b to c"));
}

std::vector<double> noisy(unsigned seed, double (*level)(int)) {
  std::mt19937 random(seed);
  std::vector<double> values(120);
  for (int at = 0; at < 120; ++at) values[at] = level(at) * std::normal_distribution<>(1, 0.05)(random);
  return values;
}

TEST(ChangePoints, ARiseAndItsEndAreFoundAndASpikeIsNot) {
  const std::vector<Shift> shifts =
      find_shifts({noisy(1, [](int at) { return at == 10              ? 9
                                                : at >= 40 && at < 90 ? 1.3
                                                                      : 1; })});
  ASSERT_EQ(shifts.size(), 2);
  EXPECT_EQ(std::tuple(shifts[0].begin, shifts[0].split, shifts[0].end, shifts[0].creep),
            std::tuple(0, 40, 90, false));
  EXPECT_EQ(std::tuple(shifts[1].begin, shifts[1].split, shifts[1].end, shifts[1].creep),
            std::tuple(40, 90, 120, false));
}

TEST(ChangePoints, ASlopeIsOneCreepAndNoiseIsNothing) {
  int alarms = 0, creeps = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    alarms += static_cast<int>(find_shifts({noisy(seed, [](int) { return 1.0; })}).size());
    const std::vector<Shift> shifts = find_shifts({noisy(seed, [](int at) { return 1 + at / 400.0; })});
    creeps += static_cast<int>(shifts.size() == 1 && shifts[0].creep);
  }
  EXPECT_LE(alarms, 5);
  EXPECT_GE(creeps, 95);
}

}  // namespace
}  // namespace flamewright
