#pragma once

#include <limits>

#include "analyzer/diff/runs.hpp"

namespace flamewright {

// The chance, in one comparison of unchanged code, of calling any function, module or space changed; and
// again, of calling the whole changed.
inline constexpr double kFalseAlarmChance = 0.02;
// A smaller change never stands out, however sure it is.
inline constexpr double kLeastPoints = 0.1;

// The chance of a false alarm is shared out among the costs that are tested: half by their size, and half by
// how much they vary over all runs of both sides. Neither looks at which side a run is on, so the sum of the
// chances holds, and most of it goes where a change could be.
struct Claim {
  double size = 0;  // 0 for a cost that is too small to test
  double variation = 0;

  Claim& operator+=(const Claim& other) {
    size += other.size;
    variation += other.variation;
    return *this;
  }
};

// One cost, tested before the correction for how many are.
struct Trial {
  Change change;
  double size = 0;  // both sides' cost added up, in points
  Claim claim;
};

// Puts the runs on one scale, and tests costs on it. The runs must outlive it.
class Yardstick {
 public:
  // Costs as parts of a reference within each run: its total, or the weight of what did not change.
  static Yardstick relative_to(const Runs& runs, const Series& reference);
  // Costs for each second, run or unit of work.
  static Yardstick absolute(const Runs& runs, const Series& exposures);

  Trial test(const Series& weights) const;

  // The change in the logarithm of the cost, which is what the test looks at.
  Difference log_change(const Series& weights) const;

  // What one unit of a run's weight adds to the change, in points: negative in the base.
  double points_per_weight(std::size_t run) const;

  // Sets the p-value and the evidence. `family` is the sum of the claims of all that was tested.
  Change judge(const Trial& trial, const Claim& family) const;
  // For a cost that is the only one tested.
  Change test_alone(const Series& weights) const;

 private:
  Yardstick(const Runs& runs, const Series& divisors);

  Series scaled(const Series& weights) const;
  Series logarithms(Series costs) const;
  double least_variance(double cost, Side side) const;

  const Runs* runs_;
  Series factors_;  // they make the base's whole 1 on average
  Series totals_;
  Series sample_costs_;
  double offset_ = 0;
  double whole_ = 1;  // the mean of both sides'
  double reference_ = std::numeric_limits<double>::infinity();
  double tolerance_ = 0;  // a change in the logarithm that may be the reference's own error
};

}  // namespace flamewright
