#include "analyzer/measure/stopping_rule.hpp"

#include <cmath>

#include "analyzer/diff/gate.hpp"
#include "analyzer/diff/totals.hpp"

namespace flamewright {
namespace {

constexpr std::chrono::seconds kDefaultTime{60};
// With no limit to decide; and before any early stop, since fewer can show no function's change.
constexpr std::int64_t kUsualPairs = 5;
// The least that gives an interval, however short --max-time is.
constexpr std::int64_t kFewestPairs = 2;
// A change of d, as a share of the total, is three standard errors in any one function from this / d² samples
// a side.
constexpr double kSamplesToLocate = 4.5;

std::int64_t fixed_pairs_of(const ExperimentPlan& plan) {
  if (plan.runs != 0) return plan.runs;
  return plan.options.gated() || plan.max_time != 0 ? 0 : kUsualPairs;
}

}  // namespace

StoppingRule::StoppingRule(const ExperimentPlan& plan)
    : plan_(plan),
      fixed_pairs_(fixed_pairs_of(plan)),
      time_(plan.max_time == 0 ? kDefaultTime : Clock::duration(plan.max_time)),
      runs_{.suite_size = plan.options.suite_size} {}

Look StoppingRule::next_look(Clock::duration duration) const {
  if (fixed_pairs_ != 0) return Look::fixed;
  const bool enough = pairs() + 1 >= (plan_.max_time == 0 ? kUsualPairs : kFewestPairs);
  if (pairs() + 1 < kMostPairs && (!enough || Clock::now() + duration < start_ + time_)) return Look::interim;
  // Without a limit, no result was looked at.
  return plan_.options.gated() ? Look::last : Look::fixed;
}

void StoppingRule::add(Run base, Run head) {
  for (Run* run : {&base, &head}) run->metadata.code_digests.clear();
  runs_.all.insert(runs_.all.begin() + static_cast<std::ptrdiff_t>(runs_.base_count++), std::move(base));
  runs_.all.push_back(std::move(head));
}

Totals StoppingRule::totals() const { return test_totals(runs_, runs_.choose_basis(plan_.options)); }

bool StoppingRule::cause_is_within_reach(const Totals& totals) const {
  if (gate_on_totals(totals, plan_.options)->criterion != Criterion::total) return false;
  const auto samples = static_cast<double>(count_samples(runs_.of(Side::head)).value_or(0));
  const double enough = samples * std::pow(totals.cost->percent.value / 100, 2) / kSamplesToLocate;
  return enough < 1 && enough >= progress();
}

bool StoppingRule::wants_more() const {
  if (fixed_pairs_ != 0 || pairs() == 0) return pairs() < std::max<std::int64_t>(fixed_pairs_, 1);
  if (runs_.all.back().metadata.pairing->look != Look::interim) return false;
  if (pairs() < kUsualPairs || !plan_.options.gated()) return true;
  const Totals so_far = totals();
  // Shares are tested once, so without a total there is nothing to wait for.
  if (!so_far.cost && !plan_.options.fail_memory_above) return plan_.max_time != 0;
  if (!is_decided(so_far, plan_.options)) return true;
  // A failed gate is of little use without its cause.
  return gate_on_totals(so_far, plan_.options)->failed() && cause_is_within_reach(so_far);
}

double StoppingRule::progress() const {
  if (fixed_pairs_ != 0) return static_cast<double>(pairs()) / static_cast<double>(fixed_pairs_);
  return std::min(1.0, std::chrono::duration<double>(Clock::now() - start_) / time_);
}

}  // namespace flamewright
