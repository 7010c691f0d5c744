#include "analyzer/diff/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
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
  const Difference difference = welch_test(std::vector<double>{0, 2}, std::vector<double>{6, 8});
  const double t = 6 / std::sqrt(2.0);
  EXPECT_DOUBLE_EQ(difference.change.value, 6);
  EXPECT_NEAR(difference.p_value, 1 - t / std::sqrt(2 + t * t), 1e-9);
}

TEST(Statistics, WelchTakesItsFreedomFromTheNoisySide) {
  // One degree of freedom is Cauchy's distribution, with half of it beyond 1.
  EXPECT_NEAR(welch_test(std::vector<double>{0, 0, 0, 0}, std::vector<double>{0, 2}).p_value, 0.5, 1e-9);
}

TEST(Statistics, OneValueBorrowsTheOtherSidesVariance) {
  const Difference difference = welch_test(std::vector<double>{1, 2, 3}, std::vector<double>{4});
  EXPECT_NEAR(difference.standard_error, std::sqrt(1 + 1.0 / 3), 1e-9);
  EXPECT_EQ(welch_test(std::vector<double>{1}, std::vector<double>{100}).p_value, 1);
}

TEST(Statistics, ZTestIsNormal) { EXPECT_NEAR(z_test({1, 0, 0.5}, {1, 1.959964, 0.5}).p_value, 0.05, 1e-6); }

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
