#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/diff/comparison.hpp"

namespace flamewright {

// One value for each run, the base's first.
using Series = std::vector<double>;

// What is kept of a profile besides its stacks. Weights are in the metric's unit, and times in nanoseconds.
struct Run {
  std::string name;
  Metric metric;
  RunFacts facts;
  double total = 0;
  std::optional<std::int64_t> samples;
  double cut_share = 0;  // in stacks that are truncated or incomplete
  bool marks_kernel = false;
  bool names_modules = false;

  // 0 when samples were not counted.
  double weight_per_sample() const { return samples ? total / static_cast<double>(*samples) : 0; }
};

// Only the name, the metric, the facts, the total and the samples.
Run describe_run(const Profile& profile, const std::string& name);

// What turns one of the profile's values into a Run's weight.
double weight_per_value(const Profile& profile);

bool measure_alike(const Metric& one, const Metric& other);

struct Runs {
  std::vector<Run> all;
  std::size_t base_count = 0;

  std::size_t size() const { return all.size(); }
  bool single() const { return all.size() == 2; }
  Side side_of(std::size_t run) const { return run < base_count ? Side::base : Side::head; }

  template <class Value>
  std::span<const Value> part(const std::vector<Value>& values, Side side) const {
    return side == Side::base ? std::span(values).first(base_count) : std::span(values).subspan(base_count);
  }
  std::span<const Run> of(Side side) const { return part(all, side); }
  double sum(const Series& values, Side side) const;
  double mean(const Series& values, Side side) const {
    return sum(values, side) / static_cast<double>(of(side).size());
  }

  Series totals() const;
  // Whether the sides' weights can be set against each other, and not only their shares.
  bool same_unit() const { return measure_alike(all.front().metric, all.back().metric); }

  // Throws Error when the runs lack what the `wanted` basis needs.
  Basis choose_basis(std::optional<Basis> wanted) const;
  // What each run's weights are divided by to give its cost. Basis::share is taken as Basis::run.
  Series exposures(Basis basis) const;
};

}  // namespace flamewright
