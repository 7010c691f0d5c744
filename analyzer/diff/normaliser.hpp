#pragma once

#include <array>

#include "analyzer/diff/runs.hpp"

namespace flamewright {

// The second stage: puts the runs on one scale, on which any cost can be compared. The runs must outlive it.
class Normaliser {
 public:
  // Costs as parts of a reference within each run: its total, or the weight of the reference set. The
  // machine's speed then cancels, and so does a change that affects everything alike.
  static Normaliser relative_to(const Runs& runs, Series reference);
  // Costs for each second, run or unit of work.
  static Normaliser absolute(const Runs& runs, Basis basis);

  // The change in a cost, in per cent of the base's total.
  Contrast contrast(const Series& weights) const;

  // What one unit of a run's weight adds to that change: negative in the base.
  double percent_per_weight(std::size_t run) const {
    return percent_per_weight_[index_of(runs_->side_of(run))];
  }
  // The cost on one side, in per cent of the base's total.
  double level(const Series& weights, Side side) const;
  // The variance of the cost's logarithm over all runs, whichever side they are on.
  double spread(const Series& weights) const;

  // A cost's share of its own side's total.
  double share(const Series& weights, Side side) const;
  // How many samples the weights stand for. Infinite when unknown.
  double samples_in(const Series& weights) const;

 private:
  struct SideSums {
    double divisor = 0;
    double sampled = 0;
    double weight_per_sample = 0;  // 0 when unknown
  };

  Normaliser(const Runs& runs, Series divisors);
  double dispersion(double ratio, const SideSums& side) const;

  const Runs* runs_;
  Series divisors_;
  std::array<SideSums, 2> sides_;
  std::array<double, 2> percent_per_weight_{};
  double percent_per_ratio_ = 0;
  bool absolute_ = false;
  bool paired_ = false;
  double total_error_ = 0;  // the standard error of the total, when absolute
};

}  // namespace flamewright
