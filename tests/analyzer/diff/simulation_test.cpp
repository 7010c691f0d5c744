// Programs of 150 functions whose runs are as noisy as a real server's: totals swing by 14%, and shares vary
// up to 44 times more than sampling explains, by another factor for each function.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "analyzer/diff/comparer.hpp"
#include "analyzer/model/builder.hpp"

namespace flamewright {
namespace {

constexpr double kSamplesInRun = 10'000;
constexpr unsigned kTrials = 200;

struct SimulatedStack {
  std::string name;
  std::size_t caller = 0;  // earlier in the program, whose first stack is main
  double share = 0;
  double swing = 0;
};

using Program = std::vector<SimulatedStack>;

class Simulator {
 public:
  explicit Simulator(unsigned seed) : random_(seed) {}

  Program make_program() {
    Program program{{"main", 0, 1}};
    double sum = 1;
    for (std::size_t index = 1; index < 150; ++index) {
      const std::size_t caller = index < 7 ? 0 : random_() % index;
      program.push_back({fmt::format("f{}", index), caller, std::exp(1.3 * normal_(random_))});
      sum += program.back().share;
    }
    for (SimulatedStack& stack : program) stack.swing = swing_for(stack.share /= sum);
    return program;
  }

  double swing_for(double share) {
    const double excess = std::pow(44, std::pow(std::uniform_real_distribution()(random_), 2)) - 1;
    return std::min(0.35, std::sqrt(excess / (share * kSamplesInRun)));
  }

  Comparison compare(const Program& base, const Program& head, int base_runs, int head_runs, Basis basis) {
    Comparer comparer({.basis = basis, .fail_above = 1});
    for (int run = 0; run < base_runs; ++run) comparer.add(Side::base, record(base), "base");
    for (int run = 0; run < head_runs; ++run) comparer.add(Side::head, record(head), "head");
    return std::move(comparer).finish();
  }

 private:
  Profile record(const Program& program) {
    const double samples = kSamplesInRun * std::exp(0.14 * normal_(random_));
    ProfileBuilder builder;
    builder.add_metric({.name = "samples", .unit = "count"});
    std::vector<StackId> ids;
    for (const SimulatedStack& stack : program) {
      ids.push_back(
          builder.stack(ids.empty() ? StackId::root : ids[stack.caller], builder.frame(stack.name)));
      const double mean = samples * stack.share * std::exp(stack.swing * normal_(random_));
      const std::int64_t count = std::poisson_distribution<std::int64_t>(mean)(random_);
      builder.add_row(ids.back(), ThreadId::none, {&count, 1});
    }
    return std::move(builder).build();
  }

  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

double rate_of(const std::function<bool(Simulator&)>& happens, unsigned trials = kTrials) {
  double count = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    Simulator simulator(seed);
    count += happens(simulator) ? 1 : 0;
  }
  ::testing::Test::RecordProperty("rate", fmt::to_string(count / trials));
  return count / trials;
}

double false_alarms(int base_runs, int head_runs, Basis basis) {
  return rate_of([&](Simulator& simulator) {
    const Program program = simulator.make_program();
    return simulator.compare(program, program, base_runs, head_runs, basis).verdict != Verdict::unchanged;
  });
}

TEST(Simulation, UnchangedCodeSeldomRaisesAnAlarm) { EXPECT_LE(false_alarms(5, 5, Basis::share), 0.05); }

TEST(Simulation, SwingingTotalsSeldomRaiseAnAlarm) { EXPECT_LE(false_alarms(5, 5, Basis::run), 0.05); }

TEST(Simulation, OneRunAgainstManySeldomRaisesAnAlarm) { EXPECT_LE(false_alarms(6, 1, Basis::share), 0.05); }

TEST(Simulation, UnequalNumbersOfRunsSeldomRaiseAnAlarm) {
  EXPECT_LE(false_alarms(3, 8, Basis::share), 0.05);
}

TEST(Simulation, AnAddedFunctionOfThreePercentIsCaughtAndNamed) {
  const auto caught = [](Simulator& simulator) {
    const Program base = simulator.make_program();
    Program head = base;
    head.push_back({"added", 40, 0.03, simulator.swing_for(0.03)});
    const Comparison result = simulator.compare(base, head, 5, 5, Basis::share);
    return result.gate->failed() && result.functions[0].name == "added" && result.functions[0].significant();
  };
  EXPECT_GE(rate_of(caught), 0.95);
}

TEST(Simulation, AnOldFunctionThatGrowsByThreePercentIsCaught) {
  const auto caught = [](Simulator& simulator) {
    Program base = simulator.make_program();
    base.push_back({"grown", 40, 0.02, 0.15});
    Program head = base;
    head.back().share = 0.05;
    const Comparison result = simulator.compare(base, head, 5, 5, Basis::share);
    return result.gate->failed() && result.functions[0].name == "grown";
  };
  EXPECT_GE(rate_of(caught, kTrials / 2), 0.95);
}

TEST(Simulation, AnIntervalAndItsMarkAlwaysAgree) {
  std::array<int, 2> seen{};
  for (unsigned seed = 0; seed < 30; ++seed) {
    Simulator simulator(seed);
    const Program base = simulator.make_program();
    Program head = base;
    for (std::size_t index = seed; index < head.size(); index += 9) head[index].share *= 1 + seed / 10.0;
    const Comparison result = simulator.compare(base, head, 5, 3 + static_cast<int>(seed % 4), Basis::run);
    std::vector<Change> changes{*result.totals.cost};
    for (const NamedChange& function : result.functions)
      changes.insert(changes.end(), {function.self, function.total});
    for (const Change& change : changes) {
      EXPECT_EQ(change.significant(), change.percent.excludes_zero());
      EXPECT_EQ(change.significant(), change.p_value < kAlpha);
      ++seen[change.significant() ? 1 : 0];
    }
  }
  EXPECT_GT(std::ranges::min(seen), 100);
}

TEST(Simulation, AGainInRunsOfFixedLengthSeldomFailsTheGate) {
  const auto failed = [](Simulator& simulator) {
    const Program base = simulator.make_program();
    Program head = base;
    double sum = 0;
    // The first of main's callees, and all that it calls.
    for (std::size_t index = 0; index < head.size(); ++index) {
      const std::size_t caller = head[index].caller;
      if (index == 1 || head[caller].share < base[caller].share) head[index].share /= 2;
      sum += head[index].share;
    }
    for (SimulatedStack& stack : head) stack.share /= sum;
    return simulator.compare(base, head, 5, 5, Basis::share).gate->failed();
  };
  EXPECT_LE(rate_of(failed, kTrials / 2), 0.05);
}

}  // namespace
}  // namespace flamewright
