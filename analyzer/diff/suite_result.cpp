#include "analyzer/diff/suite_result.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "analyzer/diff/gate.hpp"

namespace flamewright {

Outcome BenchmarkResult::outcome() const {
  return comparison && comparison->gate && accepted.empty() ? comparison->gate->outcome : Outcome::passed;
}

Criterion BenchmarkResult::criterion() const {
  if (comparison->gate && comparison->gate->failed()) return comparison->gate->criterion;
  if (only_blocked_time_grew(comparison->totals)) return Criterion::blocked;
  const Totals& totals = comparison->totals;
  const bool only_elapsed = changed() && !totals.cost->significant() && totals.elapsed;
  return only_elapsed || waits_longer(totals) ? Criterion::elapsed : Criterion::total;
}

const Change& change_by(const Totals& totals, Criterion criterion) {
  const std::optional<Total>& total = criterion == Criterion::elapsed   ? totals.elapsed
                                      : criterion == Criterion::blocked ? totals.blocked
                                                                        : totals.peak_memory;
  return criterion == Criterion::total || !total ? *totals.cost : total->change;
}

Verdict SuiteResult::verdict() const {
  const auto some = [&](Verdict wanted) {
    return std::ranges::any_of(benchmarks, [&](const BenchmarkResult& it) {
      return it.comparison && it.accepted.empty() && it.comparison->verdict == wanted;
    });
  };
  for (const Verdict verdict : {Verdict::regression, Verdict::mixed, Verdict::improvement}) {
    if (some(verdict)) return verdict;
  }
  const bool lacks_some = some(Verdict::inconclusive) || count(BenchmarkStatus::failed) > 0;
  return lacks_some || count(BenchmarkStatus::measured) == 0 ? Verdict::inconclusive : Verdict::unchanged;
}

Outcome SuiteResult::outcome() const {
  Outcome worst = count(BenchmarkStatus::failed) > 0 ? Outcome::undecided : Outcome::passed;
  for (const BenchmarkResult& benchmark : benchmarks) worst = std::max(worst, benchmark.outcome());
  return worst;
}

std::int64_t SuiteResult::count(BenchmarkStatus status) const {
  return std::ranges::count(benchmarks, status, &BenchmarkResult::status);
}

void sort_worst_first(std::vector<BenchmarkResult>& benchmarks) {
  std::ranges::stable_sort(benchmarks, std::greater(), [](const BenchmarkResult& it) {
    const double percent = it.comparison ? change_by(it.comparison->totals, it.criterion()).percent.value : 0;
    return std::tuple(it.outcome() == Outcome::failed, it.status == BenchmarkStatus::failed,
                      it.regressed() && it.accepted.empty(), it.regressed(), !it.comparison, !it.changed(),
                      percent);
  });
}

std::string_view name_of(BenchmarkStatus status) {
  constexpr std::array kNames{"measured", "new", "gone", "failed", "failed-in-base"};
  return kNames.at(index_of(status));
}

}  // namespace flamewright
