#include "analyzer/diff/comparer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <tuple>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/diff/assessment.hpp"
#include "analyzer/diff/merged_runs.hpp"
#include "analyzer/diff/steady_part.hpp"
#include "analyzer/diff/trust.hpp"
#include "analyzer/diff/verdict.hpp"

namespace flamewright {
namespace {

constexpr double kMostOfTheWhole = 0.7;
constexpr double kNearlyAll = 0.95;

void require_both_sides(const RunCollector& collected) {
  for (const Side side : {Side::base, Side::head}) {
    if (!collected.runs.of(side).empty()) continue;
    const auto& empty = collected.empty_runs;
    throw Error(empty.empty() ? "" : (side == Side::base ? empty.front() : empty.back()),
                fmt::format("the {} has no samples to compare", side == Side::base ? "base" : "head"),
                "Record for longer, or loosen the selection.");
  }
}

SideSummary summarise_side(const Runs& runs, Side side, const Series& exposures) {
  const auto own = runs.of(side);
  SideSummary summary{
      .samples = count_samples(own), .metric = own.front().metric, .facts = own.front().facts};
  Series costs;
  for (const Run& run : own) {
    costs.push_back(run.total / runs.part(exposures, side)[costs.size()]);
    summary.runs.push_back(run.name);
  }
  summary.cost = mean_with_interval(costs);
  return summary;
}

// The functions whose shares changed most tellingly.
std::vector<FrameId> prime_suspects(const Assessment& by_share) {
  const double best = std::ranges::max(by_share.suspects, {}, &Suspect::score).score();
  std::vector<FrameId> frames;
  for (const Suspect& suspect : by_share.suspects) {
    if (!suspect.in_self && suspect.score() >= best / 4) frames.push_back(suspect.frame);
  }
  return frames;
}

// Chooses what costs are measured against, once `by_share` has shown that something changed.
std::optional<Yardstick> better_yardstick(const Runs& runs, const StackTree& tree, const RunRows& rows,
                                          const Assessment& by_share, Comparison& result) {
  const Series exposures = runs.exposures(result.basis);
  const bool same_work = result.basis == Basis::run || result.basis == Basis::work;
  const auto steady = find_steady_part(runs, tree, rows, prime_suspects(by_share),
                                       runs.same_unit() ? exposures : Series(), same_work);
  if (result.whole) {
    // The steady part cancels the swing of whole runs. When it did not stay itself, only plain costs are
    // true. By the second it may just have been given the time that something else no longer needs.
    Yardstick absolute = Yardstick::absolute(runs, exposures);
    if (!steady) return absolute;
    const Change drift = absolute.test_alone(steady->weights);
    const bool like_whole = result.whole->stands_out() && drift.points.value * result.whole->points.value > 0;
    if (drift.stands_out() && (same_work || like_whole)) return absolute;
  }
  if (!steady) {
    result.warnings.emplace_back(
        "The sides have too little in common to tell what stayed the same, so plain shares are compared.");
    return std::nullopt;
  }
  if (steady->doubtful) {
    result.warnings.push_back(fmt::format(
        "One part getting slower and another getting faster would look alike in these runs. {}",
        same_work ? "More runs would tell them apart." : "Record with --work, or use --by run, to tell."));
  }
  result.steady_share = runs.sum(steady->weights, Side::base) / runs.sum(runs.totals(), Side::base);
  return Yardstick::relative_to(runs, steady->weights);
}

// What stands out comes first, and then the larger change.
auto rank_of(const NamedChange& row) {
  const double size = std::max(std::abs(row.self.points.value), std::abs(row.total.points.value));
  return std::tuple(!row.self.stands_out() && !row.total.stands_out(), -size, std::string_view(row.name));
}

// Moves the functions, which are by FrameId, into the result, and points its causes at their new places.
void rank_functions(std::vector<NamedChange> functions, Comparison& result) {
  std::vector<std::size_t> cause_rank(functions.size(), result.causes.size());
  for (std::size_t rank = result.causes.size(); rank-- > 0;) cause_rank[result.causes[rank].function] = rank;
  std::vector<std::size_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t index) { return !is_code(functions[index].kind); });
  std::ranges::stable_sort(
      order, {}, [&](std::size_t index) { return std::pair(cause_rank[index], rank_of(functions[index])); });

  std::vector<std::size_t> places(functions.size());
  result.functions.reserve(order.size());
  for (const std::size_t index : order) {
    places[index] = result.functions.size();
    result.functions.push_back(std::move(functions[index]));
  }
  for (Cause& cause : result.causes) cause.function = places[cause.function];
}

// All that follows from the runs' totals and facts.
Comparison compare_wholes(const Runs& runs, const RunCollector& collected, const CompareOptions& options) {
  Comparison result{
      .basis = runs.choose_basis(options.slices ? options.basis.value_or(Basis::second) : options.basis)};
  const Series exposures = runs.exposures(result.basis);
  result.base = summarise_side(runs, Side::base, exposures);
  result.head = summarise_side(runs, Side::head, exposures);
  if (result.basis != Basis::share)
    result.whole = Yardstick::absolute(runs, exposures).test_alone(runs.totals());

  const double limit = options.fail_above.value_or(0);
  const double resolution = limit > 0 ? std::max(limit, kLeastPoints) : 1;
  result.samples_needed = samples_lacking(runs, resolution);
  result.warnings = trust_warnings(runs, result.basis, resolution);
  for (const std::string& warning : collected.names.warnings()) result.warnings.push_back(warning);
  if (const auto& empty = collected.empty_runs; !empty.empty()) {
    result.warnings.push_back(fmt::format("Left out {} with no samples: {}{}.",
                                          counted(static_cast<std::int64_t>(empty.size()), "run"),
                                          empty.front(), empty.size() > 1 ? " and more" : ""));
  }
  if (options.slices) {
    result.warnings.emplace_back(
        "Each slice counts as a run. Whatever else differs between the periods, such as the traffic, shows "
        "as a change too.");
  }
  return result;
}

MergedRuns::Judgement judgement_of(const Assessment& assessment) {
  MergedRuns::Judgement judgement{assessment.yardstick, assessment.claims};
  for (const Suspect& suspect : assessment.suspects) {
    if (!suspect.in_self) judgement.changed_totals[suspect.frame] = suspect.points;
  }
  return judgement;
}

}  // namespace

Comparer::Comparer() : collector_(std::make_unique<RunCollector>()) {}

Comparer::~Comparer() = default;

void Comparer::add(Side side, const Profile& run, const std::string& name) {
  collector_->add(side, run, name);
}

Comparison Comparer::finish(const CompareOptions& options) && {
  const std::unique_ptr<RunCollector> collected = std::move(collector_);
  require_both_sides(*collected);
  auto runs = std::make_unique<const Runs>(std::move(collected->runs));
  Comparison result = compare_wholes(*runs, *collected, options);
  const Profile& merged = collected->builder.peek();
  RunRows rows(merged.stacks(), std::move(collected->rows), runs->size());

  // Shares come first: they are the least noisy, and need no guess at what stayed the same.
  Assessment assessment(*collected, *runs, Yardstick::relative_to(*runs, runs->totals()));
  const auto reassess = [&](Yardstick yardstick) {
    assessment.functions = std::vector<NamedChange>();
    assessment = Assessment(*collected, *runs, std::move(yardstick));
  };
  std::vector<Suspect> suspects;
  if (!assessment.suspects.empty()) {
    if (auto better = better_yardstick(*runs, merged.stacks(), rows, assessment, result))
      reassess(std::move(*better));
    suspects = assessment.suspects;
    // That `main` changed says no more than that the whole did.
    std::erase_if(suspects, [&](const Suspect& suspect) {
      const Change& total = assessment.functions[index_of(suspect.frame)].total;
      return result.whole && result.whole->stands_out() && !suspect.in_self &&
             std::min(total.base_share, total.head_share) > kNearlyAll;
    });
  } else if (result.whole && result.whole->stands_out()) {
    reassess(Yardstick::absolute(*runs, runs->exposures(result.basis)));
    // Everything changed alike, so a function is the cause only if it is most of everything.
    std::ranges::copy_if(assessment.suspects, std::back_inserter(suspects), [&](const Suspect& suspect) {
      return suspect.in_self && suspect.points / result.whole->points.value > kMostOfTheWhole;
    });
  }
  Series points_per_weight;
  for (std::size_t run = 0; run < runs->size(); ++run)
    points_per_weight.push_back(assessment.yardstick.points_per_weight(run));
  result.causes = find_causes(merged, rows, points_per_weight, suspects);

  rank_functions(std::move(assessment.functions), result);
  result.spaces = std::move(assessment.spaces);
  result.modules = std::move(assessment.modules);
  std::ranges::stable_sort(result.modules, {}, rank_of);
  reach_verdict(result, options);
  result.merged = std::make_shared<const MergedRuns>(std::move(collected->builder), std::move(runs),
                                                     std::move(rows), judgement_of(assessment));
  return result;
}

}  // namespace flamewright
