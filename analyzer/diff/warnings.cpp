#include "analyzer/diff/warnings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/diff/significance.hpp"
#include "analyzer/diff/totals.hpp"

namespace flamewright {
namespace {

// A new function is significant from about this many samples in all runs of its side.
constexpr double kSamplesToShow = 30;
// A difference in the share of complete stacks that is worth a word.
constexpr double kNotableShare = 0.02;
// A fault in a smaller share of all samples changes no verdict. The profiles still have its note.
constexpr double kTrivialShare = 0.005;
// A difference in the sides' lengths, in per cent, that is worth a word.
constexpr double kNotableLength = 10;

using Sentences = std::vector<std::string>;

// The smallest change that the user cares about, in per cent.
double resolution_for(const CompareOptions& options) {
  return options.fail_above.value_or(0) > 0 ? std::max(*options.fail_above, kResolution) : 1;
}

void warn_of_few_runs(const Runs& runs, Sentences& warnings) {
  if (runs.single()) {
    warnings.emplace_back(
        "With one run a side, the noise between runs is unknown, and no change is called significant. Give "
        "each side a directory of five runs, or use 'flamewright compare'.");
  } else if (runs.size() < kEnoughRuns) {
    warnings.push_back(fmt::format(
        "With {} runs in all, only a large change can be told from noise. Record five runs of each side.",
        runs.size()));
  } else if (runs.base_count == 1 || runs.base_count + 1 == runs.size()) {
    warnings.push_back(
        fmt::format("The {} has only one run, so its variance is assumed to equal the other side's.",
                    runs.base_count == 1 ? "base" : "head"));
  }
}

void warn_of_few_samples(const Runs& runs, const CompareOptions& options, Sentences& warnings) {
  if (!count_samples(runs.all)) {
    warnings.emplace_back(
        "The weights don't tell how many samples were taken, so only the spread between runs measures "
        "noise.");
  }
  if (const std::int64_t lacking = samples_lacking(runs, options); lacking > 0) {
    warnings.push_back(fmt::format(
        "Too few samples to see a change of {:g}%: the smaller side needs at least {} more. Record for "
        "longer, more often or at a higher rate.",
        resolution_for(options), with_commas(lacking)));
  }
}

void warn_of_other_conditions(const Runs& runs, Sentences& warnings) {
  const auto check = [&](std::string_view what, std::string Metadata::* field) {
    const Run* first = nullptr;
    for (const Run& run : runs.all) {
      if ((run.metadata.*field).empty()) continue;
      if (first == nullptr) first = &run;
      if (run.metadata.*field == first->metadata.*field) continue;
      warnings.push_back(fmt::format("The {} differs: {} in {}, but {} in {}.", what, first->metadata.*field,
                                     first->name, run.metadata.*field, run.name));
      return;
    }
  };
  check("kernel", &Metadata::kernel);
  check("machine", &Metadata::host);
  check("machine's CPU", &Metadata::cpu_model);
  check("event", &Metadata::event);
  check("recording mode", &Metadata::mode);

  const Metric& base = runs.all.front().metric;
  const Metric& head = runs.all.back().metric;
  if (!runs.same_unit() || base.name != head.name) {
    warnings.push_back(fmt::format("The base measures {} ({}) and the head {} ({}).", base.name, base.unit,
                                   head.name, head.unit));
  }
}

void warn_of_damaged_stacks(const Runs& runs, Sentences& warnings) {
  Series cut, lost;
  const Series sampled = runs.each(&Run::sampled);
  for (const Run& run : runs.all) {
    const SampleCounters counters = run.metadata.counters.value_or(SampleCounters{});
    cut.push_back(run.sampled * (counters.kept > 0 ? 1 - counters.complete_share() : run.cut_share));
    const auto missing = static_cast<double>(counters.lost);
    lost.push_back(missing > 0 ? run.sampled * missing / (missing + static_cast<double>(counters.kept)) : 0);
  }
  const auto shares = [&](const Series& weights) {
    const auto of = [&](Side side) {
      return runs.sum(weights, side) > 0 ? runs.sum(weights, side) / runs.sum(sampled, side) : 0;
    };
    return std::pair(of(Side::base), of(Side::head));
  };
  if (const auto [base, head] = shares(cut); std::abs(base - head) > kNotableShare) {
    warnings.push_back(
        fmt::format("The share of complete stacks differs: {:.1f}% in the base and {:.1f}% in the head. "
                    "Callers' totals may "
                    "change for that reason alone.",
                    100 * (1 - base), 100 * (1 - head)));
  }
  if (const auto [base, head] = shares(lost); std::max(base, head) >= kTrivialShare) {
    warnings.push_back(
        fmt::format("Samples were lost: {:.2f}% in the base and {:.2f}% in the head. They are assumed to be "
                    "distributed like the others.",
                    100 * base, 100 * head));
  }
}

void pass_on_notes(const Runs& runs, Sentences& warnings) {
  constexpr std::size_t kMostNotes = 4;
  struct LikeNotes {
    const Run* first_run;
    const Note* first;
    std::size_t count = 0;
    double samples = 0;
  };
  std::vector<LikeNotes> all;
  for (const Run& run : runs.all) {
    for (const Note& note : run.metadata.notes) {
      auto like = std::ranges::find_if(all, [&](const LikeNotes& known) {
        return known.first->code == note.code && known.first->subject == note.subject;
      });
      if (like == all.end()) like = all.insert(like, {&run, &note});
      ++like->count;
      like->samples += note.samples ? static_cast<double>(*note.samples) : kUnbounded;
    }
  }
  const auto samples = static_cast<double>(count_samples(runs.all).value_or(0));
  // The notes of one side are weighed against its half of the samples.
  std::erase_if(all, [&](const LikeNotes& like) { return like.samples < kTrivialShare * samples / 2; });
  for (const LikeNotes& like : std::span(all).first(std::min(all.size(), kMostNotes))) {
    const bool of_all = like.count == runs.size() && std::isinf(like.samples);
    warnings.push_back(of_all ? like.first->text
                              : fmt::format("{}: {}", like.first_run->name, like.first->text));
  }
}

// Shares are blind to everything slowing alike, and a longer recording looks just like that.
void warn_of_unequal_totals(const Runs& runs, Sentences& warnings) {
  if (!runs.same_unit()) return;
  const Change total = judge_total(total_contrast(runs, Basis::run), runs.design());
  if (!total.stands_out() || std::abs(total.percent.value) < kNotableLength) return;
  warnings.push_back(
      fmt::format("The head's runs weigh {:.0f}% {} than the base's. That is assumed to come from their "
                  "length or sample rate. If each run did the same work, use {}.",
                  std::abs(total.percent.value), total.percent.value > 0 ? "more" : "less", Setting::by_run));
}

}  // namespace

std::int64_t samples_lacking(const Runs& runs, const CompareOptions& options) {
  if (runs.design().exact && runs.choose_basis(options) != Basis::share) return 0;
  const std::int64_t wanted = std::llround(kSamplesToShow * 100 / resolution_for(options));
  std::int64_t fewest = wanted;
  for (const Side side : {Side::base, Side::head})
    fewest = std::min(fewest, count_samples(runs.of(side)).value_or(wanted));
  return wanted - fewest;
}

std::vector<std::string> warnings_about(const CostMatrix& matrix, Basis basis,
                                        const CompareOptions& options) {
  const Runs& runs = matrix.runs;
  Sentences warnings;
  warn_of_few_runs(runs, warnings);
  warn_of_few_samples(runs, options, warnings);
  warn_of_other_conditions(runs, warnings);
  warn_of_damaged_stacks(runs, warnings);
  if (basis == Basis::share) warn_of_unequal_totals(runs, warnings);
  pass_on_notes(runs, warnings);
  warnings.insert(warnings.end(), matrix.names.warnings().begin(), matrix.names.warnings().end());
  if (const auto& empty = matrix.empty_runs; !empty.empty()) {
    warnings.push_back(fmt::format("Left out {} with no samples: {}{}.",
                                   counted(static_cast<std::int64_t>(empty.size()), "run"), empty.front(),
                                   empty.size() > 1 ? " and more" : ""));
  }
  if (options.slices) {
    warnings.emplace_back(
        "Each slice counts as a run, weighted by its duration. Whatever else differs between the periods, "
        "such "
        "as the traffic, shows as a change too.");
  }
  return warnings;
}

void warn_of_fixed_time(Comparison& comparison) {
  static const RE2 kHarness(
      R"(benchmark::RunSpecifiedBenchmarks|testing\.\(\*B\)\.runN|criterion::routine::|BenchmarkFixture\.)");
  static const RE2 kClock("clock_gettime|gettimeofday|nanotime|javaTime(Nanos|Millis)");
  static const RE2 kFixedCount(R"((benchtime|min_time)[= ]\d+x)");
  // Starting and ending a process varies by a few milliseconds, which hides a limit in a shorter run.
  constexpr double kShortestNanos = 100e6, kSteadyPercent = 1;
  const std::optional<Total>& elapsed = comparison.totals.elapsed;
  if (!elapsed || comparison.basis != Basis::run) return;
  const auto ran = [&](const RE2& pattern) {
    return std::ranges::any_of(comparison.functions,
                               [&](const NamedChange& it) { return RE2::PartialMatch(it.name, pattern); });
  };
  const bool steady = elapsed->base.value >= kShortestNanos &&
                      100 * elapsed->base.margin() < kSteadyPercent * elapsed->base.value &&
                      std::abs(elapsed->change.percent.value) < kSteadyPercent;
  if (ran(kHarness) && !RE2::PartialMatch(comparison.head.metadata.command, kFixedCount)) {
    comparison.warnings.emplace(
        comparison.warnings.begin(),
        "The command runs a benchmark harness, which runs for a fixed time and does less when it is slower. "
        "'flamewright check' compares its cost per iteration.");
  } else if (steady && ran(kClock) && std::ranges::none_of(comparison.warnings, [](const std::string& it) {
               return it.find("fixed time") != std::string::npos;
             })) {
    comparison.warnings.emplace(
        comparison.warnings.begin(),
        fmt::format("The command seems to run for a fixed time: it reads the clock, and every run took as "
                    "long. If it does less when it is slower, count its work with {}.",
                    Setting::work_file));
  }
}

void warn_of_possible_splits(const CostMatrix& matrix, const Normaliser& normaliser,
                             const std::vector<DiffFinding>& findings, std::vector<std::string>& warnings) {
  for (const DiffFinding& finding : findings) {
    if (finding.role != Role::cause || matrix.presence(finding.function) != Presence::added ||
        matrix.origins.in_common_binary(finding.function))
      continue;
    Series with_callers = finding.weights;
    for (const FrameId caller : finding.callers) add_to(with_callers, matrix.self_of(caller));
    if (normaliser.contrast(with_callers).p_value() < kAlpha) continue;
    warnings.push_back(fmt::format(
        "{} is counted as new work. These runs can't rule out that it was only split off from its caller; "
        "{} can.",
        matrix.merged().function_name(finding.function), Setting::interleave));
  }
}

}  // namespace flamewright
