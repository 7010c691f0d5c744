// Pairs of runs as `compare` stores them: with the kernel's totals, on a machine whose speed drifts.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "analyzer/diff/comparer.hpp"
#include "analyzer/model/builder.hpp"

namespace flamewright {
namespace {

struct Head {
  double cpu_percent = 0;
  double blocked_percent = 0;
  double memory_percent = 0;
  std::array<double, 5> noise{-0.2, 0.1, 0, 0.2, -0.1};  // of each pair, in per cent
  Look look = Look::fixed;
  bool paired = true;
};

Profile run_of(double milliseconds, double blocked, double mebibytes, std::optional<Pairing> pairing) {
  ProfileBuilder builder;
  builder.add_metric({.name = "cpu", .unit = std::string(kNanosecondsUnit)});
  // The samples are the same in every run, so only the totals can tell a change.
  const std::int64_t sampled = 400'000'000;
  builder.add_row(builder.stack(StackId::root, builder.frame("main")), ThreadId::none, {&sampled, 1});
  builder.metadata().usage = {.cpu_time = std::llround(1e6 * milliseconds),
                              .elapsed = std::llround(1e6 * (milliseconds + blocked)),
                              .blocked_time = std::llround(1e6 * blocked),
                              .peak_memory = std::llround(mebibytes * (1 << 20)),
                              .sampled = sampled};
  builder.metadata().pairing = std::move(pairing);
  return std::move(builder).build();
}

Comparison compare_pairs(const Head& head, std::optional<double> memory_limit = {}) {
  constexpr std::array kMilliseconds{400.0, 500.0, 450.0, 550.0, 600.0};
  Comparer comparer({.basis = Basis::run, .fail_above = 1, .fail_memory_above = memory_limit});
  for (const Side side : {Side::base, Side::head}) {
    const Head change = side == Side::head ? head : Head{.noise = {}};
    for (std::size_t pair = 0; pair < kMilliseconds.size(); ++pair) {
      const Pairing pairing{"experiment", static_cast<std::int64_t>(pair + 1), Schedule::interleaved,
                            head.look};
      const double step = kMilliseconds[pair] / 100;
      comparer.add(
          side,
          run_of(step * (100 + change.cpu_percent + change.noise[pair]), step * change.blocked_percent,
                 100 + change.memory_percent, head.paired ? std::optional(pairing) : std::nullopt),
          "run");
    }
  }
  return std::move(comparer).finish();
}

// docs/statistics.md works through this one.
TEST(Gate, PairsCancelTheDriftThatHidesAChangeFromUnpairedRuns) {
  const Comparison paired = compare_pairs({.cpu_percent = 2});
  EXPECT_NEAR(paired.totals.cost->percent.value, 2.008, 0.001);
  EXPECT_NEAR(paired.totals.cost->percent.margin(), 0.194, 0.001);
  EXPECT_EQ(paired.gate->outcome, Outcome::failed);

  const Comparison unpaired = compare_pairs({.cpu_percent = 2, .paired = false});
  EXPECT_NEAR(unpaired.gate->upper_bound, 25.6, 0.1);
  EXPECT_EQ(unpaired.gate->outcome, Outcome::undecided);
}

TEST(Gate, PassesOnlyWhenARegressionAboveTheLimitIsRuledOut) {
  EXPECT_EQ(compare_pairs({}).gate->outcome, Outcome::passed);
  EXPECT_EQ(compare_pairs({.cpu_percent = 0.9}).gate->outcome, Outcome::undecided);
  const Comparison small = compare_pairs({.cpu_percent = 0.5});
  EXPECT_EQ(small.verdict, Verdict::regression);
  EXPECT_EQ(small.gate->outcome, Outcome::passed);
}

TEST(Gate, RepeatedLooksWidenTheInterval) {
  const auto margin = [](Look look) { return compare_pairs({.look = look}).totals.cost->percent.margin(); };
  EXPECT_GT(margin(Look::last), 1.1 * margin(Look::fixed));
  EXPECT_GT(margin(Look::interim), 2 * margin(Look::last));
}

TEST(Gate, AnAddedWaitFailsIt) {
  const Comparison result = compare_pairs({.blocked_percent = 20});
  EXPECT_EQ(result.verdict, Verdict::regression);
  EXPECT_EQ(result.gate->criterion, Criterion::elapsed);
  EXPECT_NEAR(result.gate->worst, 20, 0.1);
}

TEST(Gate, SoDoesOneThatIsSmallAgainstTheNoiseInCpuTime) {
  const Comparison result = compare_pairs({.blocked_percent = 4, .noise = {-10, 5, 0, 10, -5}});
  EXPECT_FALSE(result.totals.elapsed->change.significant());
  EXPECT_EQ(result.gate->criterion, Criterion::blocked);
  EXPECT_NEAR(result.gate->worst, 4, 0.01);
}

TEST(Gate, SleepingInsteadOfSpinningDoesNot) {
  EXPECT_EQ(compare_pairs({.cpu_percent = -20, .blocked_percent = 22}).gate->outcome, Outcome::passed);
}

TEST(Gate, PeakMemoryHasALimitOfItsOwn) {
  const Comparison unlimited = compare_pairs({.memory_percent = 30});
  EXPECT_TRUE(unlimited.totals.peak_memory->change.significant());
  EXPECT_EQ(unlimited.gate->outcome, Outcome::passed);
  const Comparison limited = compare_pairs({.memory_percent = 30}, 10);
  EXPECT_EQ(limited.gate->outcome, Outcome::failed);
  EXPECT_EQ(limited.gate->criterion, Criterion::peak_memory);
}

}  // namespace
}  // namespace flamewright
