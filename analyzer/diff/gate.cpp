#include "analyzer/diff/gate.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/warnings.hpp"

namespace flamewright {
namespace {

// An estimate above the limit whose interval reaches below it fails the gate at this two-sided level, so
// unchanged code fails it 1 time in 100.
constexpr double kFailAlpha = 0.02;
// Smaller opposite changes, in per cent, are common effects of code layout and don't make a verdict mixed.
constexpr double kLeastMixedChange = 1;

bool counts(const Change& change, const CompareOptions& options) {
  return change.significant() || (change.stands_out() && options.gate_single_runs);
}

// Elapsed time, less any significant saving in the total: giving up a spin-wait for a sleep is no regression.
Change net_elapsed(const Totals& totals) {
  Change change = totals.elapsed->change;
  const double saving = totals.cost->significant() ? std::min(0.0, totals.cost->percent.value) : 0;
  if (change.percent.value <= 0 || saving == 0) return change;
  change.percent = Estimate::around(change.percent.value + saving, change.percent.margin());
  if (change.percent.low <= 0) change.evidence = Evidence::noise;
  return change;
}

Gate gate_on(Criterion criterion, const Change& change, double limit, const CompareOptions& options) {
  const Estimate& percent = change.percent;
  Gate gate{.limit = limit,
            .worst = counts(change, options) ? std::max(0.0, percent.value) : 0,
            .upper_bound = percent.high,
            .criterion = criterion};
  if (percent.high <= limit) gate.outcome = Outcome::passed;
  if (gate.worst > limit && (percent.low > limit || change.p_value <= kFailAlpha))
    gate.outcome = Outcome::failed;
  return gate;
}

std::vector<std::pair<Gate, Estimate>> each_criterion(const Totals& totals, const CompareOptions& options) {
  std::vector<std::pair<Gate, Estimate>> gates;
  const auto add = [&](Criterion criterion, const Change& change, double limit) {
    gates.emplace_back(gate_on(criterion, change, limit, options), change.percent);
  };
  const Change unknown{.percent = Estimate::around(0, kUnbounded)};
  if (options.fail_above) {
    add(Criterion::total, totals.cost.value_or(unknown), *options.fail_above);
    if (totals.elapsed) add(Criterion::elapsed, net_elapsed(totals), *options.fail_above);
    // It can't pass the gate, since elapsed time must rule a regression out.
    if (only_blocked_time_grew(totals) && totals.blocked->change.percent.low > *options.fail_above)
      add(Criterion::blocked, totals.blocked->change, *options.fail_above);
  }
  if (options.fail_memory_above)
    add(Criterion::peak_memory, totals.peak_memory ? totals.peak_memory->change : unknown,
        *options.fail_memory_above);
  return gates;
}

bool is_identical(const Comparison& comparison) {
  const auto same = [](const Change& change) { return std::abs(change.percent.value) < 1e-9; };
  return same(comparison.totals.cost.value_or(Change{})) &&
         std::ranges::all_of(comparison.functions, [&](const NamedChange& function) {
           return same(function.self) && same(function.total);
         });
}

bool has_offset(const Comparison& comparison, double sign) {
  return std::ranges::any_of(comparison.causes, [&](const Cause& cause) {
    return cause.role == Role::offset && sign * cause.percent >= kLeastMixedChange;
  });
}

Verdict verdict_of(const Comparison& comparison, const CompareOptions& options) {
  const auto by_sign = [](double percent) {
    return percent > 0 ? Verdict::regression : Verdict::improvement;
  };
  const Totals& totals = comparison.totals;
  if (comparison.gate && comparison.gate->failed()) return Verdict::regression;
  if (only_blocked_time_grew(totals)) return Verdict::regression;
  const bool slower = totals.elapsed && counts(totals.elapsed->change, options) && waits_longer(totals);
  if (slower) return counts(net_elapsed(totals), options) ? Verdict::regression : Verdict::mixed;
  if (totals.cost && counts(*totals.cost, options)) return by_sign(totals.cost->percent.value);
  if (totals.elapsed && counts(totals.elapsed->change, options) &&
      std::abs(totals.elapsed->change.percent.value) >= kLeastMixedChange)
    return by_sign(totals.elapsed->change.percent.value);
  const bool by_total_alone =
      options.suite_size > 0 || (comparison.design.tuning_step && comparison.basis == Basis::work);
  if (!by_total_alone && (!comparison.single_runs() || options.gate_single_runs)) {
    if (comparison.explained.value != 0) return by_sign(comparison.explained.value);
    if (has_offset(comparison, 1) && has_offset(comparison, -1)) return Verdict::mixed;
  }
  const bool too_little = comparison.samples_needed > 0 ||
                          comparison.base.runs.size() + comparison.head.runs.size() < kEnoughRuns;
  return too_little && !is_identical(comparison) ? Verdict::inconclusive : Verdict::unchanged;
}

}  // namespace

std::optional<Gate> gate_on_totals(const Totals& totals, const CompareOptions& options) {
  std::optional<Gate> worst;
  for (const auto& [gate, percent] : each_criterion(totals, options)) {
    // Of those that fail, the first is reported; of others, the one that could hide the most.
    const bool hides_more = worst && !gate.failed() && gate.outcome == worst->outcome &&
                            gate.upper_bound - gate.limit > worst->upper_bound - worst->limit;
    const bool waits = gate.failed() && gate.criterion == Criterion::elapsed && waits_longer(totals);
    if (!worst || gate.outcome > worst->outcome || hides_more || waits) worst = gate;
  }
  return worst;
}

bool is_decided(const Totals& totals, const CompareOptions& options) {
  const auto gates = each_criterion(totals, options);
  return std::ranges::all_of(gates, [](const auto& each) { return each.first.outcome == Outcome::passed; }) ||
         std::ranges::any_of(gates, [](const auto& each) { return each.second.low > each.first.limit; });
}

bool only_blocked_time_grew(const Totals& totals) {
  if (!totals.blocked || totals.elapsed->change.stands_out() || totals.cost->stands_out()) return false;
  const Estimate& blocked = totals.blocked->change.percent;
  return blocked.low >= kLeastMixedChange && blocked.value <= totals.elapsed->change.percent.high;
}

bool waits_longer(const Totals& totals) {
  if (only_blocked_time_grew(totals)) return true;
  if (!totals.elapsed || !totals.elapsed->change.stands_out()) return false;
  const Estimate& elapsed = totals.elapsed->change.percent;
  return elapsed.value >= kLeastMixedChange && totals.cost->percent.value < elapsed.value / 2;
}

void reach_verdict(Comparison& comparison, const CompareOptions& options, bool causes_decide) {
  std::optional<Gate>& gate = comparison.gate;
  gate = gate_on_totals(comparison.totals, options);
  // The causes add up to no more than the total allows, so they never overrule it.
  const double explained = comparison.explained.value;
  if (options.fail_above && !gate->failed() && causes_decide && options.suite_size == 0 &&
      (!comparison.single_runs() || options.gate_single_runs)) {
    if (gate->criterion != Criterion::peak_memory) gate->worst = std::max(gate->worst, explained);
    if (explained > *options.fail_above) {
      gate = {.limit = *options.fail_above,
              .worst = explained,
              .upper_bound = comparison.totals.cost ? comparison.totals.cost->percent.high : kUnbounded,
              .outcome = Outcome::failed,
              .criterion = Criterion::functions};
    }
  }
  comparison.verdict = verdict_of(comparison, options);
}

}  // namespace flamewright
