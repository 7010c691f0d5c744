#include "collector/experiment/search/optimiser.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

namespace flamewright::lab {
namespace {

// Empty when the setting crashes.
using Throughput = std::function<std::optional<double>(const Point&)>;

// The true throughput of the winner of 30 trials with 3% of noise. `margin` may be null.
double winner_of(const Space& space, const Throughput& throughput, std::uint32_t seed,
                 const std::function<double(const Point&)>& margin = {}) {
  std::mt19937 random(seed);
  std::normal_distribution<> noise(0, 0.03);
  std::vector<Observation> seen;
  while (seen.size() < 30) {
    Observation trial{next_trial(space, seen, seed * 1000)};
    if (const std::optional<double> value = throughput(trial.point)) {
      trial.score = std::log(*value) + noise(random);
      if (margin) trial.margins = {margin(trial.point) + noise(random)};
    }
    seen.push_back(std::move(trial));
  }
  return throughput(seen[rank_trials(space, seen, seed).at(0)].point).value_or(0);
}

// Of three searches.
int searches_within_5_percent(const std::function<double(std::uint32_t)>& share_of_best) {
  int near = 0;
  for (std::uint32_t seed = 1; seed <= 3; ++seed) near += static_cast<int>(share_of_best(seed) >= 0.95);
  return near;
}

double hill(double distance) { return 1 / (1 + distance * distance); }

TEST(Optimiser, FindsAPeakOnALogarithmicScaleAmongChoices) {
  const Space space({{"pool", {}, 1, 400, 1}, {"batch", {}, 1, 64, 1}, {"io", {{"a"}, {"b"}, {"c"}}}});
  const Throughput throughput = [](const Point& at) {
    return hill(std::log(at[0] / 23)) * hill(std::log(at[1] / 9) / 2) * (at[2] == 1 ? 1 : 0.8);
  };
  EXPECT_GE(searches_within_5_percent([&](auto seed) { return winner_of(space, throughput, seed); }), 2);
}

TEST(Optimiser, FindsAPeakOfKnobsThatDependOnEachOther) {
  const Space space({{"x", {}, 0, 40, 1}, {"y", {}, 0, 40, 1}, {"idle", {}, 0, 1, 0}});
  const Throughput throughput = [](const Point& at) {
    return hill((at[0] + at[1] - 42) / 25) * hill((at[0] - at[1] - 14) / 10);
  };
  EXPECT_GE(searches_within_5_percent([&](auto seed) { return winner_of(space, throughput, seed); }), 2);
}

TEST(Optimiser, GoesToTheEdgeOfSettingsThatCrash) {
  const Space space({{"memory", {}, 1, 100, 1}, {"threads", {}, 1, 32, 1}});
  const Throughput throughput = [](const Point& at) {
    return at[0] > 70 ? std::nullopt : std::optional(std::sqrt(at[0] / 70) * hill((at[1] - 12) / 10));
  };
  EXPECT_GE(searches_within_5_percent([&](auto seed) { return winner_of(space, throughput, seed); }), 2);
}

TEST(Optimiser, StopsAtAConstraint) {
  const Space space({{"clients", {}, 1, 500, 1}, {"workers", {}, 1, 16, 1}});
  const Throughput throughput = [](const Point& at) {
    return std::sqrt(at[0] / 100) * hill((at[1] - 6) / 8);
  };
  const auto share = [&](auto seed) {
    const double found =
        winner_of(space, throughput, seed, [](const Point& at) { return std::log(100 / at[0]); });
    return found < 1.03 ? found : 0;
  };
  EXPECT_GE(searches_within_5_percent(share), 2);
}

TEST(Space, ValuesKeepToTheirStepAndSurviveBeingWritten) {
  const Space space(
      {{"a", {}, 8, 100, 8}, {"b", {}, -1, 0.5, 0}, {"c", {{"1"}, {"10"}, {"5"}}}, {"d", {{"x", "y"}, {}}}});
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const Point point = space.random_point(random, round / 500.0);
    EXPECT_EQ(std::fmod(point[0], 8), 0);
    EXPECT_EQ(space.point_of(space.knobs_of(point)), point);
  }
}

}  // namespace
}  // namespace flamewright::lab
