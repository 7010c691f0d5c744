#include "analyzer/diff/trust.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/yardstick.hpp"

namespace flamewright {
namespace {

// A new function is significant from about this many samples in all runs of its side.
constexpr double kSamplesToShow = 30;
constexpr double kNotableShare = 0.02;

using Sentences = std::vector<std::string>;

void warn_of_few_runs(const Runs& runs, Sentences& warnings) {
  if (runs.single()) {
    warnings.emplace_back(
        "With one run a side, the noise between runs is unknown, and no change is called significant. Give "
        "each side a folder of five runs, or use 'flamewright compare'.");
  } else if (runs.size() < kEnoughRuns) {
    warnings.push_back(fmt::format(
        "With {} runs in all, only a gross change can be told from noise. Record five a side.", runs.size()));
  } else if (runs.base_count == 1 || runs.base_count + 1 == runs.size()) {
    warnings.push_back(fmt::format("The {} has one run, which is taken to be as noisy as the other side's.",
                                   runs.base_count == 1 ? "base" : "head"));
  }
}

void warn_of_few_samples(const Runs& runs, double points, Sentences& warnings) {
  if (!count_samples(runs.all)) {
    warnings.emplace_back(
        "The weights don't tell how many samples were taken, so only the spread between runs measures "
        "noise.");
  }
  if (const std::int64_t lacking = samples_lacking(runs, points); lacking > 0) {
    warnings.push_back(
        fmt::format("Too few samples to see a change of {:g} point{}: the smaller side needs at least {} "
                    "more. Record for "
                    "longer, more often or at a higher rate.",
                    points, points == 1 ? "" : "s", with_commas(lacking)));
  }
}

void warn_of_other_conditions(const Runs& runs, Sentences& warnings) {
  const auto check = [&](std::string_view what, std::string RunFacts::* fact) {
    const Run* first = nullptr;
    for (const Run& run : runs.all) {
      if ((run.facts.*fact).empty()) continue;
      if (first == nullptr) first = &run;
      if (run.facts.*fact == first->facts.*fact) continue;
      warnings.push_back(fmt::format("The {} differs: {} in {}, but {} in {}.", what, first->facts.*fact,
                                     first->name, run.facts.*fact, run.name));
      return;
    }
  };
  check("kernel", &RunFacts::kernel);
  check("machine", &RunFacts::host);
  check("machine's CPU", &RunFacts::cpu_model);
  check("event", &RunFacts::event);
  check("recording mode", &RunFacts::mode);

  const Metric& base = runs.all.front().metric;
  const Metric& head = runs.all.back().metric;
  if (!runs.same_unit() || base.name != head.name) {
    warnings.push_back(fmt::format("The base measures {} ({}) and the head {} ({}).", base.name, base.unit,
                                   head.name, head.unit));
  }
}

void warn_of_damaged_stacks(const Runs& runs, Sentences& warnings) {
  Series whole;
  Series lost;
  for (const Run& run : runs.all) {
    const SampleAccount account = run.facts.account.value_or(SampleAccount{});
    whole.push_back(account.kept > 0 ? account.whole_share() : 1 - run.cut_share);
    const auto missing = static_cast<double>(account.lost);
    lost.push_back(missing > 0 ? missing / (missing + static_cast<double>(account.kept)) : 0);
  }
  if (std::abs(runs.mean(whole, Side::base) - runs.mean(whole, Side::head)) > kNotableShare) {
    warnings.push_back(fmt::format(
        "The share of whole stacks differs: {:.1f}% in the base and {:.1f}% in the head. Callers' totals may "
        "change for that reason alone.",
        100 * runs.mean(whole, Side::base), 100 * runs.mean(whole, Side::head)));
  }
  if (std::ranges::max(lost) > 0) {
    warnings.push_back(fmt::format(
        "Samples were lost: {:.2f}% in the base and {:.2f}% in the head. They are taken to be like the rest.",
        100 * runs.mean(lost, Side::base), 100 * runs.mean(lost, Side::head)));
  }
}

void pass_on_notes(const Runs& runs, Sentences& warnings) {
  constexpr std::size_t kMostNotes = 4;
  Sentences seen;
  for (const Run& run : runs.all) {
    for (const std::string& note : run.facts.notes) {
      std::string gist = gist_of(note);
      if (seen.size() == kMostNotes || std::ranges::find(seen, gist) != seen.end()) continue;
      seen.push_back(std::move(gist));
      warnings.push_back(fmt::format("{}: {}", run.name, note));
    }
  }
}

// Shares are blind to everything slowing alike, and a longer recording looks just like that.
void warn_of_unequal_totals(const Runs& runs, Sentences& warnings) {
  if (!runs.same_unit()) return;
  const Yardstick by_run = Yardstick::absolute(runs, runs.exposures(Basis::run));
  const Change whole = by_run.test_alone(runs.totals());
  if (!whole.stands_out() || std::abs(whole.points.value) < 10) return;
  warnings.push_back(fmt::format(
      "The head's runs weigh {:.0f}% {} than the base's, which is put down to their length or rate. If each "
      "run did the same work, use --by run.",
      std::abs(whole.points.value), whole.points.value > 0 ? "more" : "less"));
}

}  // namespace

std::optional<std::int64_t> count_samples(std::span<const Run> runs) {
  std::int64_t samples = 0;
  for (const Run& run : runs) {
    if (!run.samples) return std::nullopt;
    if (__builtin_add_overflow(samples, *run.samples, &samples))
      samples = std::numeric_limits<std::int64_t>::max();
  }
  return samples;
}

std::int64_t samples_lacking(const Runs& runs, double points) {
  const std::int64_t wanted = std::llround(kSamplesToShow * 100 / points);
  std::int64_t fewest = wanted;
  for (const Side side : {Side::base, Side::head})
    fewest = std::min(fewest, count_samples(runs.of(side)).value_or(wanted));
  return wanted - fewest;
}

std::vector<std::string> trust_warnings(const Runs& runs, Basis basis, double points) {
  Sentences warnings;
  warn_of_few_runs(runs, warnings);
  warn_of_few_samples(runs, points, warnings);
  warn_of_other_conditions(runs, warnings);
  warn_of_damaged_stacks(runs, warnings);
  if (basis == Basis::share) warn_of_unequal_totals(runs, warnings);
  pass_on_notes(runs, warnings);
  return warnings;
}

}  // namespace flamewright
