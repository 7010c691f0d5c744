#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/diff/comparison.hpp"

namespace flamewright {

// A serial command has two runnable threads for moments, as when a shell forks: well under this share of its
// time.
inline constexpr double kSerialOverlap = 0.02;

// One value for each run, the base's first.
using Series = std::vector<double>;

void add_to(Series& sum, const Series& added);

// What is kept of a profile besides its stacks. Weights are in the metric's unit, and times in nanoseconds.
struct Run {
  std::string name;
  Metric metric;
  Metadata metadata;
  double weight_per_value = 1;  // turns one of the profile's values into a weight
  double sampled = 0;           // the sum of its stacks' weights
  double total = 0;             // the same, unless the kernel counted time in a run without a sample
  std::optional<std::int64_t> samples;
  bool exact = false;     // weights are scaled to the CPU time that the kernel counted
  bool complete = false;  // it has resource usage, and no selection has left samples out
  double cut_share = 0;   // in stacks that are truncated or incomplete
  bool marks_kernel = false;
  bool names_modules = false;
};

// All but the last three fields.
Run describe_run(const Profile& profile, const std::string& name);

// Empty when some run does not tell.
std::optional<std::int64_t> count_samples(std::span<const Run> runs);

bool measure_alike(const Metric& one, const Metric& other);

struct Runs {
  std::vector<Run> all;
  std::size_t base_count = 0;
  std::size_t suite_size = 0;  // as in CompareOptions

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

  Series each(double Run::* field) const;
  // Whether the sides' weights can be set against each other, and not only their shares.
  bool same_unit() const { return measure_alike(all.front().metric, all.back().metric); }

  // Throws Error when the runs lack what the chosen basis needs.
  Basis choose_basis(const CompareOptions& options) const;
  Design design() const;
  // What each run's weights are divided by to give its cost. Basis::share is taken as Basis::run.
  Series exposures(Basis basis) const;
};

}  // namespace flamewright
