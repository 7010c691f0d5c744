#include "analyzer/report/suite_words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_words.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kBenchmarkCharacters = 80;

std::string shown_name(const std::string& name) { return elide(printable(name), kBenchmarkCharacters); }

const Change& deciding_change(const BenchmarkResult& benchmark) {
  return change_by(benchmark.comparison->totals, benchmark.criterion());
}

std::string suite_gate_sentence(const SuiteResult& result) {
  std::int64_t failed = 0, undecided = 0, accepted = 0;
  double hidden = 0, limit = 0;
  for (const BenchmarkResult& benchmark : result.benchmarks) {
    if (!benchmark.comparison) continue;
    const Gate& gate = *benchmark.comparison->gate;
    if (failed == 0) limit = gate.limit;
    accepted += benchmark.accepted.empty() ? 0 : 1;
    failed += benchmark.outcome() == Outcome::failed ? 1 : 0;
    if (benchmark.outcome() != Outcome::undecided) continue;
    ++undecided;
    hidden = std::max(hidden, gate.upper_bound);
  }
  const std::string hides =
      fmt::format("{} {} too noisy to rule out a regression, of {} at worst", counted(undecided, "benchmark"),
                  undecided == 1 ? "is" : "are", std::isfinite(hidden) ? format_size(hidden) : "any size");
  if (failed > 0) {
    return fmt::format("The gate failed: {} {} above the limit of {:g}%.{}", counted(failed, "benchmark"),
                       failed == 1 ? "is" : "are", limit, undecided > 0 ? " Besides, " + hides + '.' : "");
  }
  if (undecided > 0)
    return fmt::format("The gate is undecided: {}. The limit is {:g}%. A longer --max-time would tell more.",
                       hides, limit);
  if (result.outcome() != Outcome::passed || result.count(BenchmarkStatus::measured) == 0) return {};
  return fmt::format("The gate passed: a regression above {:g}% is ruled out{}.", limit,
                     accepted > 0 ? ", but for what is accepted" : "");
}

std::string bisection_sentence(const Bisection& bisection, const QuoteName& quote, const QuoteName& escape) {
  const std::string name = quote(shown_name(bisection.benchmark));
  if (bisection.suspects.empty())
    return fmt::format("The regression of {} is in no commit, but in the working tree.", name);
  Strings commits;
  for (const Commit& commit : bisection.suspects)
    commits.push_back(
        fmt::format("{} ({})", commit.id.substr(0, kShortCommit), quote(shown_name(commit.subject))));
  std::string text =
      commits.size() == 1
          ? fmt::format("The first bad commit for {} is {}.", name, commits[0])
          : fmt::format("The first bad commit for {} is one of {}: all but the last do not build or run.",
                        name, fmt::join(commits, ", "));
  if (const std::optional<Comparison>& confirmation = bisection.confirmation) {
    text += confirmation->verdict == Verdict::regression
                ? " Against its parent, "
                : " Fresh runs against its parent do not confirm that: ";
    text += verdict_line(*confirmation, quote, escape);
  }
  if (bisection.doubtful_steps > 0)
    text += fmt::format("{} In {} of {}, time ran out before the result was clear.",
                        text.ends_with('.') ? "" : ".", bisection.doubtful_steps,
                        counted(bisection.steps, "step"));
  return text;
}

std::string result_words(const BenchmarkResult& benchmark) {
  const Verdict verdict = benchmark.comparison->verdict;
  std::string words = verdict == Verdict::regression
                          ? (benchmark.criterion() == Criterion::peak_memory ? "larger" : "slower")
                      : verdict == Verdict::improvement ? "faster"
                      : verdict == Verdict::mixed       ? "mixed"
                                                        : "no clear change";
  if (!benchmark.accepted.empty()) return words + ", accepted";
  if (benchmark.outcome() == Outcome::failed) return words + ", above the limit";
  return benchmark.outcome() == Outcome::undecided ? words + ", undecided" : words;
}

bool is_of_one_run(const std::string& warning, const Comparison& comparison) {
  const auto leads = [&](const std::string& run) { return warning.starts_with(run + ": "); };
  return std::ranges::any_of(comparison.base.runs, leads) || std::ranges::any_of(comparison.head.runs, leads);
}

}  // namespace

std::string suite_headline(const SuiteResult& result, const QuoteName& quote) {
  const std::string all = counted(result.count(BenchmarkStatus::measured), "benchmark");
  Strings sentences;
  for (const Verdict verdict : {Verdict::regression, Verdict::improvement}) {
    std::vector<const BenchmarkResult*> found;
    for (const BenchmarkResult& benchmark : result.benchmarks) {
      if (benchmark.comparison && benchmark.comparison->verdict == verdict) found.push_back(&benchmark);
    }
    if (found.empty()) continue;
    const BenchmarkResult& most = verdict == Verdict::regression ? *found.front() : *found.back();
    const Estimate& percent = deciding_change(most).percent;
    sentences.push_back(fmt::format(
        "{}{} {} {}{} {}, by {}{}{}.", found.size(), sentences.empty() ? " of " + all : "",
        found.size() == 1 ? "is" : "are", verdict == Verdict::regression ? "slower" : "faster",
        found.size() == 1 ? ":" : ", most of all", quote(shown_name(most.name)), format_size(percent.value),
        format_margin(percent), most.accepted.empty() ? "" : ", which is accepted"));
  }
  if (sentences.empty()) {
    sentences.push_back(result.count(BenchmarkStatus::measured) == 0
                            ? "No benchmark could be compared."
                            : fmt::format("In {}, nothing is significantly slower or faster.", all));
  }
  const auto mention = [&](BenchmarkStatus status, const char* of_one, const char* of_several) {
    if (const std::int64_t count = result.count(status))
      sentences.push_back(fmt::format("{} {}.", count, count == 1 ? of_one : of_several));
  };
  mention(BenchmarkStatus::failed, "fails", "fail");
  mention(BenchmarkStatus::failed_in_base, "fails in the base", "fail in the base");
  mention(BenchmarkStatus::added, "is new", "are new");
  mention(BenchmarkStatus::removed, "is gone", "are gone");
  return fmt::to_string(fmt::join(sentences, " "));
}

Strings suite_details(const SuiteResult& result, const QuoteName& quote, const QuoteName& escape) {
  Strings sentences{result.gated ? suite_gate_sentence(result) : "",
                    result.bisection ? bisection_sentence(*result.bisection, quote, escape) : ""};
  std::erase(sentences, "");
  return sentences;
}

SuiteRow row_of(const BenchmarkResult& benchmark) {
  constexpr std::array kUnmeasured{"", "new", "gone", "fails", "fails in the base"};
  if (!benchmark.comparison)
    return {.benchmark = &benchmark, .result = kUnmeasured.at(index_of(benchmark.status))};
  const std::vector<TotalRow> totals = total_rows(*benchmark.comparison);
  const auto found = std::ranges::find(totals, benchmark.criterion(), &TotalRow::criterion);
  const TotalRow& total = found == totals.end() ? totals.front() : *found;
  return {&benchmark,
          total.values +
              (total.criterion == Criterion::total ? "" : total.suffix.substr(0, total.suffix.find(" per "))),
          format_signed(total.change.percent.value),
          format_interval(total.change.percent),
          result_words(benchmark),
          total.change.significant()};
}

Strings suite_notes(const SuiteResult& result) {
  constexpr std::size_t kMostNamed = 3;
  std::map<std::string, Strings> names;
  std::int64_t left_out = 0;
  for (const BenchmarkResult& benchmark : result.benchmarks) {
    for (const std::string& warning : benchmark.comparison ? benchmark.comparison->warnings : Strings{}) {
      // A note on one recording is about its stacks, which matter only where there is a change to explain.
      if (!benchmark.changed() && is_of_one_run(warning, *benchmark.comparison)) {
        ++left_out;
      } else {
        names[warning].push_back(shown_name(benchmark.name));
      }
    }
  }
  Strings notes;
  for (auto& [warning, named] : names) {
    const bool of_all = std::ssize(named) == result.count(BenchmarkStatus::measured);
    const std::string more =
        named.size() > kMostNamed ? fmt::format(" and {} more", named.size() - kMostNamed) : "";
    named.resize(std::min(named.size(), kMostNamed));
    notes.push_back(of_all ? warning : fmt::format("{}{}: {}", fmt::join(named, ", "), more, warning));
  }
  if (left_out > 0)
    notes.push_back(fmt::format("The JSON report has {} on the recordings of unchanged benchmarks.",
                                counted(left_out, "more note")));
  return notes;
}

std::string suite_method(const SuiteResult& result) {
  return fmt::format(
      "Base: {}. Head: {}{}. Times are CPU time per run, or per iteration under a harness. The 95% "
      "confidence intervals are corrected for the number of benchmarks.",
      result.base.id.substr(0, kShortCommit), result.head.id.substr(0, kShortCommit),
      result.modified ? ", with changes that are not committed" : "");
}

}  // namespace flamewright
