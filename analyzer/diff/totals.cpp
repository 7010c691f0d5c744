#include "analyzer/diff/totals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analyzer/diff/ratio_test.hpp"
#include "analyzer/diff/significance.hpp"

namespace flamewright {
namespace {

// A sum of samples is within about 1% of the CPU time that the kernel counts, however alike the runs are.
constexpr double kSampledTotalError = 0.5;
// The kernel maps file pages in blocks and counts resident pages in batches for each CPU, so peak memory
// moves by about twice this many bytes for no reason in the program.
constexpr double kMemoryError = 64 << 10;

// In per cent. `least_error` is in the unit of the ratio.
Contrast relative_contrast(const Runs& runs, const Series& values, const Series& divisors,
                           double least_error) {
  const double base = runs.sum(values, Side::base) / runs.sum(divisors, Side::base);
  if (!(base > 0)) return {};
  Contrast contrast =
      compare_ratios(runs, values, divisors, {.paired = runs.design().paired, .relative = true});
  if (runs.single()) contrast = {contrast.value, std::numbers::sqrt2 * kAssumedVariation * base, kUnbounded};
  return {100 * contrast.value / base, 100 * std::max(contrast.standard_error, least_error) / base,
          contrast.degrees_of_freedom};
}

Estimate side_ratio(const Runs& runs, const Series& values, const Series& divisors, Side side) {
  return ratio_of(runs.part(values, side), runs.part(divisors, side)).interval();
}

Total test_total(const Runs& runs, const Series& values, const Series& divisors, double least_error) {
  return {side_ratio(runs, values, divisors, Side::base), side_ratio(runs, values, divisors, Side::head),
          judge_total(relative_contrast(runs, values, divisors, least_error), runs.design())};
}

// The change is in per cent of `total`.
Total test_part(const Runs& runs, const Series& values, const Series& divisors, double total) {
  Contrast contrast = compare_ratios(runs, values, divisors, {.paired = runs.design().paired});
  contrast = {100 * contrast.value / total, 100 * contrast.standard_error / total,
              contrast.degrees_of_freedom};
  return {side_ratio(runs, values, divisors, Side::base), side_ratio(runs, values, divisors, Side::head),
          judge_total(total > 0 ? contrast : Contrast{}, runs.design())};
}

// The standard error of a difference between two counts of samples, in per cent. Waits and events come at
// random, so their counts are Poisson; a timer's count is known to within one sample in each run.
double counting_error(const Runs& runs, Basis basis) {
  double samples = 0;
  for (const Run& run : runs.all) samples += static_cast<double>(run.samples.value_or(0));
  if (samples == 0) return 0;
  const bool timer = runs.all.front().metric.name == "cpu" && basis != Basis::second;
  return 100 * 2 * std::sqrt(timer ? static_cast<double>(runs.size()) : samples) / samples;
}

}  // namespace

Contrast total_contrast(const Runs& runs, Basis basis) {
  Contrast contrast = relative_contrast(runs, runs.each(&Run::total), runs.exposures(basis), 0);
  if (!runs.design().exact)
    contrast.standard_error =
        std::max({contrast.standard_error, kSampledTotalError, counting_error(runs, basis)});
  return contrast;
}

Estimate total_of(const Runs& runs, Side side, Basis basis) {
  return side_ratio(runs, runs.each(&Run::total), runs.exposures(basis), side);
}

Totals test_totals(const Runs& runs, Basis basis) {
  const Design design = runs.design();
  Totals totals;
  if (basis != Basis::share) totals.cost = judge_total(total_contrast(runs, basis), design);
  // A server under load runs for as long as it is told to.
  if (design.tuning_step || !std::ranges::all_of(runs.all, &Run::complete)) return totals;

  Series elapsed, blocked, work, memory;
  for (const Run& run : runs.all) {
    const ResourceUsage& usage = *run.metadata.usage;
    // A serial command is running, blocked or waiting for a CPU. The last is up to other programs.
    elapsed.push_back(
        static_cast<double>(design.serial ? usage.cpu_time + usage.blocked_time : usage.elapsed));
    blocked.push_back(static_cast<double>(usage.blocked_time));
    work.push_back(basis == Basis::work ? static_cast<double>(run.metadata.work_done) : 1);
    memory.push_back(static_cast<double>(usage.peak_memory));
  }
  // Recording the heap slows a run, so its time says little.
  if ((basis == Basis::run || basis == Basis::work) && runs.all.front().metadata.mode != "heap") {
    totals.elapsed = test_total(runs, elapsed, work, 0);
    totals.blocked = test_part(runs, blocked, work, totals.elapsed->base.value);
  }
  totals.peak_memory = test_total(runs, memory, Series(runs.size(), 1), kMemoryError);
  return totals;
}

}  // namespace flamewright
