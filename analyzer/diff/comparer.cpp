// The stages in order: cost matrix, totals, normalisation, tests, attribution, gate.
#include "analyzer/diff/comparer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/diff/causes.hpp"
#include "analyzer/diff/gate.hpp"
#include "analyzer/diff/merged_runs.hpp"
#include "analyzer/diff/netting.hpp"
#include "analyzer/diff/reference_set.hpp"
#include "analyzer/diff/renames.hpp"
#include "analyzer/diff/significance.hpp"
#include "analyzer/diff/totals.hpp"
#include "analyzer/diff/waits.hpp"
#include "analyzer/diff/warnings.hpp"

namespace flamewright {
namespace {

// A total with a smaller standard error, in per cent, is known better than samples can tell a reference set.
constexpr double kPreciseTotal = 0.5;
// A function that is not significant is a likely cause only if it has this much of the total's change.
constexpr double kMostOfTheChange = 0.7;
// That a caller of this much, such as `main`, changed says no more than that the total did.
constexpr double kNearlyAll = 0.95;
// In per cent.
constexpr double kNotableChange = 1;

void require_both_sides(const CostMatrix& matrix) {
  for (const Side side : {Side::base, Side::head}) {
    if (std::ranges::any_of(matrix.runs.of(side),
                            [](const Run& run) { return run.total > 0 || run.complete; }))
      continue;
    const auto& empty = matrix.empty_runs;
    throw Error(empty.empty() ? "" : (side == Side::base ? empty.front() : empty.back()),
                fmt::format("the {} has no samples to compare", side == Side::base ? "base" : "head"),
                "Record for longer, or loosen the selection.");
  }
}

SideSummary summarise_side(const Runs& runs, Side side, Basis basis) {
  const auto own = runs.of(side);
  SideSummary summary{.samples = count_samples(own),
                      .metric = own.front().metric,
                      .metadata = own.front().metadata,
                      .cost = total_of(runs, side, basis)};
  for (const Run& run : own) summary.runs.push_back(run.name);
  return summary;
}

// All that needs no stacks.
Comparison compare_totals(const CostMatrix& matrix, const CompareOptions& options) {
  const Runs& runs = matrix.runs;
  const Basis basis = runs.choose_basis(options);
  return {.basis = basis,
          .design = runs.design(),
          .base = summarise_side(runs, Side::base, basis),
          .head = summarise_side(runs, Side::head, basis),
          .totals = test_totals(runs, basis),
          .total_contrast = total_contrast(runs, basis),
          .samples_needed = samples_lacking(runs, options),
          .warnings = warnings_about(matrix, basis, options)};
}

struct Scale {
  Normaliser normaliser;
  bool by_reference_set = false;
  bool ambiguous = false;
};

// What to measure functions against once some share has changed. Empty when plain shares must do.
std::optional<Scale> choose_scale(const CostMatrix& matrix, const CallGraph& graph, Comparison& result) {
  const Runs& runs = matrix.runs;
  const std::optional<Change>& total = result.totals.cost;
  const bool same_work = result.basis == Basis::run || result.basis == Basis::work;
  const auto absolute = [&] { return Scale{Normaliser::absolute(runs, result.basis)}; };
  if (same_work && total_contrast(runs, result.basis).standard_error < kPreciseTotal) return absolute();

  std::optional<ReferenceSet> reference = find_reference_set(matrix, graph, result.basis);
  if (total) {
    if (!reference) return absolute();
    // The reference set may have changed too. By the second, it may just have been given the time that
    // something else no longer needs, so only a change along with the total counts.
    const Change drift = judge(absolute().normaliser.contrast(reference->weights), kRemainderAlpha);
    const bool like_total = total->stands_out() && drift.percent.value * total->percent.value > 0;
    if (drift.stands_out() && (same_work || like_total)) return absolute();
  }
  if (!reference) {
    result.warnings.emplace_back(
        "The two sides have too few unchanged functions to normalise by, so shares of the total are "
        "compared.");
    return std::nullopt;
  }
  result.reference_share =
      runs.sum(reference->weights, Side::base) / runs.sum(runs.each(&Run::sampled), Side::base);
  return Scale{Normaliser::relative_to(runs, std::move(reference->weights)), true, reference->ambiguous};
}

// New and gone code costs about the same against any reference set. What both sides have may change its sign.
bool depends_on_reference_set(const CostMatrix& matrix, const std::vector<DiffFinding>& findings) {
  return std::ranges::any_of(findings, [&](const DiffFinding& finding) {
    return matrix.presence(finding.function) == Presence::both && std::abs(finding.percent) >= kNotableChange;
  });
}

std::string ambiguity_warning(Basis basis) {
  return fmt::format(
      "One part getting slower and another getting faster would look alike in these runs. {}",
      basis == Basis::run || basis == Basis::work
          ? "More runs would tell them apart."
          : fmt::format("Record with {}, or use {}, to tell.", Setting::work, Setting::by_run));
}

std::vector<Suspect> suspects_below_main(const FunctionTests& tests) {
  std::vector<Suspect> suspects = tests.suspects;
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const Change& total = tests.functions[index_of(suspect.function)].total;
    return !suspect.in_self && std::min(total.base_share, total.head_share) > kNearlyAll;
  });
  return suspects;
}

// The total has changed, and the family shows no function that has. Some must have, so those that account for
// most of the change are tested without the family's correction.
std::vector<Suspect> likely_suspects(const CostMatrix& matrix, const FunctionTests& tests, double total) {
  std::vector<Suspect> suspects;
  for (std::size_t index = 0; index < tests.functions.size(); ++index) {
    const auto function = static_cast<FrameId>(index);
    for (const bool in_self : {false, true}) {
      const Change& change = in_self ? tests.functions[index].self : tests.functions[index].total;
      const double percent = change.percent.value;
      // When everything slows alike, a caller's part of the change is its share.
      if (percent / total <= std::max(kMostOfTheChange, in_self ? 0 : 2 * change.base_share)) continue;
      if (tests.normaliser.contrast(in_self ? matrix.self_of(function) : matrix.total_of(function))
              .p_value() < kAlpha)
        suspects.push_back(
            {function, in_self, percent, std::max(std::abs(percent), 200 * change.base_share + percent)});
    }
  }
  return suspects;
}

// What stands out comes first, and then the larger change.
auto rank_of(const NamedChange& row) {
  const double size = std::max(std::abs(row.self.percent.value), std::abs(row.total.percent.value));
  return std::tuple(!row.self.stands_out() && !row.total.stands_out(), -size, std::string_view(row.name));
}

// Moves the tested rows into the result, and points its causes at their functions' new places.
void rank_rows(const CostMatrix& matrix, FunctionTests& tests, Comparison& result) {
  std::vector<NamedChange>& functions = tests.functions;
  std::vector<std::size_t> cause_rank(functions.size(), result.causes.size());
  for (std::size_t rank = result.causes.size(); rank-- > 0;) cause_rank[result.causes[rank].function] = rank;
  std::vector<std::size_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t index) {
    return !is_code(functions[index].kind) || matrix.functions[index].empty();
  });
  std::ranges::stable_sort(
      order, {}, [&](std::size_t index) { return std::pair(cause_rank[index], rank_of(functions[index])); });

  std::vector<std::size_t> places(functions.size());
  result.functions.reserve(order.size());
  for (const std::size_t index : order) {
    places[index] = result.functions.size();
    result.functions.push_back(std::move(functions[index]));
  }
  for (Cause& cause : result.causes) cause.function = places[cause.function];
  result.spaces = std::move(tests.spaces);
  result.modules = std::move(tests.modules);
  std::ranges::stable_sort(result.modules, {}, rank_of);
}

}  // namespace

Comparer::Comparer(const CompareOptions& options)
    : options_(options), costs_(std::make_unique<CostMatrix>()), waits_(std::make_unique<CostMatrix>()) {
  costs_->keeps_idle_runs = options.slices;
  costs_->runs.suite_size = options.suite_size;
}

Comparer::~Comparer() = default;

void Comparer::add(Side side, const Profile& run, const std::string& name) { costs_->add(side, run, name); }

void Comparer::add_waits(Side side, const Profile& run, const std::string& name) {
  waits_->add(side, run, name);
}

Comparison Comparer::finish() && {
  CostMatrix& matrix = *costs_;
  const Runs& runs = matrix.runs;
  require_both_sides(matrix);
  matrix.apply_renames(find_renames(matrix));
  Comparison result = compare_totals(matrix, options_);
  const std::optional<Change>& total = result.totals.cost;
  RunRows rows(matrix.merged().stacks(), std::move(matrix.rows), runs.size());

  // Shares come first: they are the least noisy, and need no choice of what stayed the same.
  FunctionTests tests(matrix, Normaliser::relative_to(runs, runs.each(&Run::sampled)));
  const auto retest = [&](Normaliser normaliser) {
    tests.functions = std::vector<NamedChange>();
    tests = FunctionTests(matrix, std::move(normaliser));
  };
  const bool shares_changed = !tests.suspects.empty();
  std::vector<DiffFinding> findings;
  bool causes_decide = false;
  if (shares_changed || (total && total->stands_out())) {
    const CallGraph graph(matrix, rows.below());
    std::optional<Scale> scale = shares_changed ? choose_scale(matrix, graph, result)
                                                : Scale{Normaliser::absolute(runs, result.basis)};
    if (scale) retest(scale->normaliser);
    std::vector<Suspect> suspects = shares_changed ? suspects_below_main(tests) : std::vector<Suspect>();
    const bool only_likely = suspects.empty() && total && total->stands_out();
    if (only_likely) suspects = likely_suspects(matrix, tests, total->percent.value);
    findings = find_changes(matrix, rows, tests.normaliser, suspects);
    result.explained = net_findings(findings, matrix, graph, tests.normaliser, total);
    const bool ambiguous = scale && scale->ambiguous && depends_on_reference_set(matrix, findings);
    if (ambiguous) result.warnings.push_back(ambiguity_warning(result.basis));
    causes_decide = scale && scale->by_reference_set && !ambiguous && !only_likely;
  } else if (result.design.schedule == Schedule::interleaved && total) {
    retest(Normaliser::absolute(runs, result.basis));
  } else {
    result.functions_by_share = true;
  }
  result.causes = describe_causes(matrix, tests, findings);
  // The functions may show a saving that the total is too noisy for, as when a spin-wait became a sleep.
  if (result.totals.blocked && result.explained.value <= -kNotableChange) result.totals.blocked.reset();
  if (waits_longer(result.totals)) result.waits = find_longer_waits(*waits_);

  rank_rows(matrix, tests, result);
  reach_verdict(result, options_, causes_decide);
  warn_of_fixed_time(result);
  if (result.gate && result.gate->criterion == Criterion::functions)
    warn_of_possible_splits(matrix, tests.normaliser, findings, result.warnings);
  result.merged = std::make_shared<const MergedRuns>(std::move(matrix.builder), matrix.shared_runs,
                                                     std::move(rows), tests, total);
  return result;
}

}  // namespace flamewright
