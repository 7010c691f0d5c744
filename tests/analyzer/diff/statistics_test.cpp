#include "analyzer/diff/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "analyzer/diff/stable_name.hpp"

namespace flamewright {
namespace {

TEST(Statistics, GivesStudentsIntervalOfAMean) {
  // The 97.5th percentile with four degrees of freedom is 2.776445.
  const Estimate mean = mean_with_interval(std::vector<double>{1, 2, 3, 4, 5});
  EXPECT_DOUBLE_EQ(mean.value, 3);
  EXPECT_NEAR(mean.margin(), 2.776445 * std::sqrt(0.5), 1e-5);
  EXPECT_TRUE(std::isinf(mean_with_interval(std::vector<double>{7}).high));
}

TEST(Statistics, WelchMatchesTheClosedFormForTwoDegreesOfFreedom) {
  const Contrast difference = welch_test(std::vector<double>{0, 2}, std::vector<double>{6, 8});
  const double t = 6 / std::sqrt(2.0);
  EXPECT_DOUBLE_EQ(difference.value, 6);
  EXPECT_NEAR(difference.p_value(), 1 - t / std::sqrt(2 + t * t), 1e-9);
}

TEST(Statistics, WelchTakesItsFreedomFromTheNoisySide) {
  // One degree of freedom is Cauchy's distribution, with half of it beyond 1.
  EXPECT_NEAR(welch_test(std::vector<double>{0, 0, 0, 0}, std::vector<double>{0, 2}).p_value(), 0.5, 1e-9);
}

TEST(Statistics, OneValueBorrowsTheOtherSidesVariance) {
  const Contrast difference = welch_test(std::vector<double>{1, 2, 3}, std::vector<double>{4});
  EXPECT_NEAR(difference.standard_error, std::sqrt(1 + 1.0 / 3), 1e-9);
  EXPECT_EQ(welch_test(std::vector<double>{1}, std::vector<double>{100}).p_value(), 1);
}

TEST(Statistics, AKnownVarianceGivesTheNormalDistribution) {
  EXPECT_NEAR((Contrast{1.959964, 1, kUnbounded}.p_value()), 0.05, 1e-6);
}

TEST(Statistics, TheAnytimeIntervalHoldsUnderRepeatedLooksAndStudentsDoesNot) {
  constexpr int kExperiments = 1'000;
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int anytime_misses = 0, student_misses = 0;
  for (int trial = 0; trial < kExperiments; ++trial) {
    std::vector<double> values{normal(random)};
    bool anytime = false, student = false;
    while (values.size() < 100) {
      values.push_back(normal(random));
      const Moments moments = moments_of(values);
      const auto count = static_cast<double>(moments.count);
      const Contrast mean{moments.mean, std::sqrt(moments.variance / count), count - 1};
      anytime = anytime || mean.anytime_interval(kAlpha).excludes_zero();
      student = student || mean.interval().excludes_zero();
    }
    anytime_misses += anytime ? 1 : 0;
    student_misses += student ? 1 : 0;
  }
  EXPECT_LE(anytime_misses, kAlpha * kExperiments);
  EXPECT_GT(anytime_misses, 0);
  EXPECT_GT(student_misses, 5 * kAlpha * kExperiments);
}

TEST(StableName, DropsWhatDiffersBetweenBuilds) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"app::parse::h0123456789abcdef", "app::parse"},
      {"app::parse::h0123456789abcdef.llvm.123", "app::parse"},
      {"app[3f2a9c0d1e4b5a67]::run::{closure#2}", "app::run::{closure}"},
      {"copy.isra.0.constprop.12.cold", "copy"},
      {"f(int) [clone .part.0] [clone .cold]", "f(int)"},
      {"main::{lambda(int)#3}::operator()(int) const", "main::{lambda(int)}::operator()(int) const"},
      {"main::$_12::operator()", "main::$_::operator()"},
      {"App$$Lambda$41/0x0000000800c03000.run", "App$$Lambda.run"},
      {"App.lambda$main$0", "App.lambda$main"},
      {"main.serve.func2.1", "main.serve.func"},
      {"parse (app.py:12)", "parse (app.py)"},
      {"memcpy+0x1a", "memcpy"},
      {"0x7f3a12bc", "[unknown]"},
      {"stub at 0x00007f3a12bc0000", "stub at 0x"},
      {"bad\xff.isra.1", "bad\xff"}};
  for (const auto& [name, stable] : cases) EXPECT_EQ(stable_name(name), stable);
}

TEST(StableName, KeepsWhatTellsFunctionsApart) {
  for (const char* name :
       {"sha256", "Vec<0x10>::push", "app::hello", "pool-1", ".cold", "a.coldest", "f(int)"})
    EXPECT_EQ(stable_name(name), name);
}

}  // namespace
}  // namespace flamewright
