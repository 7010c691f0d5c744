#include "analyzer/diff/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/trust.hpp"

namespace flamewright {
namespace {

// In points, none of them negative but `whole`.
struct Balance {
  double losses = 0;
  double gains = 0;
  double largest_loss = 0;
  double whole = 0;
};

Balance balance_of(const Comparison& comparison) {
  Balance balance;
  for (const Cause& cause : comparison.causes) {
    if (cause.moved) continue;
    (cause.points > 0 ? balance.losses : balance.gains) += std::abs(cause.points);
    balance.largest_loss = std::max(balance.largest_loss, cause.points);
  }
  if (comparison.whole && comparison.whole->stands_out()) balance.whole = comparison.whole->points.value;
  return balance;
}

bool is_identical(const Comparison& comparison) {
  const auto same = [](const Change& change) { return std::abs(change.points.value) < 1e-9; };
  return same(comparison.whole.value_or(Change{})) &&
         std::ranges::all_of(comparison.functions, [&](const NamedChange& function) {
           return same(function.self) && same(function.total);
         });
}

Verdict weigh(const Balance& balance) {
  if (balance.whole > 0) return Verdict::regression;
  const double gains = std::max(balance.gains, -balance.whole);
  if (balance.losses == 0 && gains == 0) return Verdict::unchanged;
  // What is small in itself and beside the other does not make the verdict mixed.
  const auto trifling = [](double points, double other) { return points < 1 && points < other / 4; };
  if (trifling(gains, balance.losses)) return Verdict::regression;
  return trifling(balance.losses, gains) ? Verdict::improvement : Verdict::mixed;
}

}  // namespace

void reach_verdict(Comparison& comparison, const CompareOptions& options) {
  const bool counts = !comparison.single_runs() || options.gate_single_runs;
  const Balance balance = counts ? balance_of(comparison) : Balance{};
  comparison.verdict = weigh(balance);

  const bool too_little = comparison.samples_needed > 0 ||
                          comparison.base.runs.size() + comparison.head.runs.size() < kEnoughRuns;
  if (comparison.verdict == Verdict::unchanged && too_little && !is_identical(comparison))
    comparison.verdict = Verdict::inconclusive;

  if (!options.fail_above) return;
  const double worst = std::max({balance.largest_loss, balance.losses - balance.gains, balance.whole});
  comparison.gate = {.limit = *options.fail_above, .worst = worst, .failed = worst > *options.fail_above};
  if (comparison.gate->failed && comparison.verdict == Verdict::improvement)
    comparison.verdict = Verdict::mixed;
}

}  // namespace flamewright
