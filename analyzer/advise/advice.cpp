#include "analyzer/advise/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "analyzer/advise/heap_cost.hpp"
#include "analyzer/advise/machine.hpp"
#include "analyzer/advise/rule_cost.hpp"
#include "analyzer/model/metric_kind.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/query/summary.hpp"
#include "analyzer/query/wait_summary.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostEvidence = 6;
// Fewer samples than this give no share worth acting on: their 95% interval spans more than a factor of
// seven.
constexpr double kLeastSamples = 5;
constexpr double kLeastLeadingShare = 0.01;
// A profile that does not say what it measures is of waiting when this much of it ends in a context switch.
constexpr double kSwitchShareOfWaiting = 0.98;

// Each row's weight, or 0 where the row is of another kind.
struct RowWeights {
  std::vector<std::int64_t> rows;
  std::int64_t total = 0;

  void add(std::size_t row, std::int64_t weight) { total += rows[row] = weight; }
};

struct TimeSplit {
  RowWeights busy;
  RowWeights waiting;
  std::int64_t idle = 0;
  std::int64_t of_idle_threads = 0;
};

std::vector<bool> stacks_marked_off_cpu(const Profile& profile) {
  const StackTree& tree = profile.stacks();
  std::vector<bool> marked(tree.size());
  const std::optional<StringId> marker = profile.strings().find(kOffCpuMarker);
  for (std::size_t node = 1; marker && node < marked.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    marked[node] =
        marked[index_of(tree.parent(stack))] || profile.frame(tree.frame(stack)).function == marker;
  }
  return marked;
}

TimeSplit split_time(const Profile& profile, const RuleSet& rules, const RuleWeigher& weigher,
                     WaitClassifier& waits) {
  const auto weights = profile.row_values(profile.default_metric());
  const auto ends_in = [&](const std::vector<bool>& functions, std::size_t row) {
    const StackId stack = profile.row_stacks()[row];
    return stack != StackId::root &&
           functions[index_of(weigher.functions().of(profile.stacks().frame(stack)))];
  };
  const std::vector<bool> switches = weigher.functions_among(rules.switches);
  std::int64_t switching = 0;
  for (std::size_t row = 0; row < weights.size(); ++row)
    switching += ends_in(switches, row) ? weights[row] : 0;
  const std::string& mode = profile.metadata().mode;
  const bool all_waiting =
      kind_of_metric(profile, profile.default_metric()) == MetricKind::waiting ||
      (mode.empty() && share_of(switching, profile.total(profile.default_metric())) >= kSwitchShareOfWaiting);

  const std::vector<bool> idle = weigher.functions_among(rules.idle);
  const std::vector<bool> marked = stacks_marked_off_cpu(profile);
  TimeSplit split{{std::vector<std::int64_t>(weights.size())}, {std::vector<std::int64_t>(weights.size())}};
  const std::vector<bool> is_idle_thread = idle_threads(profile, waits);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (is_idle_thread[index_of(profile.row_threads()[row])]) {
      split.of_idle_threads += weights[row];
    } else if (all_waiting || marked[index_of(profile.row_stacks()[row])]) {
      split.waiting.add(row, weights[row]);
    } else if (ends_in(idle, row)) {
      split.idle += weights[row];
    } else {
      split.busy.add(row, weights[row]);
    }
  }
  return split;
}

Finding finding_of(const Rule& rule, const FunctionTable& functions, const std::vector<double>& costs,
                   double total) {
  Finding finding{.rule = rule};
  if (total == 0) return finding;
  finding.share = std::accumulate(costs.begin(), costs.end(), 0.0) / total;
  for (std::size_t id = 0; id < costs.size(); ++id) {
    const Function& function = functions.all()[id];
    if (costs[id] > 0)
      finding.evidence.push_back(
          {std::string(function.name), function.kind == FrameKind::kernel, costs[id] / total});
  }
  std::ranges::stable_sort(finding.evidence, std::greater(), &CostSource::share);
  finding.evidence.resize(std::min(finding.evidence.size(), kMostEvidence));
  return finding;
}

std::vector<std::string> notes_on(const Profile& profile, const TimeSplit& split) {
  const Summary summary = summarise(profile);
  std::vector<std::string> notes;
  if (const double idle = share_of(split.idle, summary.total); idle >= 0.01)
    notes.push_back(
        fmt::format("CPUs were idle in {:.1f}% of the profile. Shares are of the rest.", 100 * idle));
  if (split.of_idle_threads > 0) {
    notes.push_back(
        fmt::format("Threads that stayed idle throughout are set aside. They are {:.1f}% of the profile.",
                    100 * share_of(split.of_idle_threads, summary.total)));
  }
  if (split.waiting.total > 0 && split.busy.total == 0) {
    notes.emplace_back("The profile is of time off the CPU, so only the rules on waiting were tried.");
  } else if (split.waiting.total > 0) {
    notes.push_back(fmt::format(
        "Threads were off the CPU in {:.1f}% of the profile. That time is judged separately from CPU time.",
        100 * share_of(split.waiting.total, summary.total)));
  }
  if (summary.total == 0) {
    notes.emplace_back("The profile holds no samples.");
  } else if (summary.kernel == 0) {
    notes.emplace_back(
        "No frame is marked as the kernel's. If kernel stacks were not recorded, their costs are unseen.");
  }
  std::ranges::copy(caveats(profile, summary), std::back_inserter(notes));
  return notes;
}

Advice advise_on_heap(const Profile& profile, const HeapMetrics& heap, const RuleSet& rules) {
  const FunctionTable functions(profile);
  Advice advice{.notes = caveats(profile, summarise(profile))};
  if (!profile.has_times())
    advice.notes.emplace_back("The profile has no times, so growth was not looked for.");
  for (const Rule& rule : rules.rules) {
    if (!rule.heap) continue;
    Finding finding = finding_of(rule, functions, heap_shares(profile, heap, functions, *rule.heap), 1);
    if (finding.share > 0 && finding.share >= rule.least_share) advice.findings.push_back(std::move(finding));
  }
  return advice;
}

}  // namespace

bool Finding::is_minor() const { return share < kLeastLeadingShare; }

double Finding::most_throughput_gain() const {
  if (rule.waiting || rule.heap) return 0;
  return share < 1 ? share / (1 - share) : std::numeric_limits<double>::infinity();
}

Advice advise(const Profile& profile, const RuleSet& rules) {
  if (const auto heap = HeapMetrics::of(profile)) return advise_on_heap(profile, *heap, rules);
  // In a profile of allocations, say, malloc is in every stack and no cost at all.
  if (const MetricKind kind = kind_of_metric(profile, profile.default_metric());
      kind != MetricKind::time && kind != MetricKind::waiting) {
    const std::string& event = profile.metadata().event;
    return {.notes = {fmt::format("The profile measures {}, but the rules apply only to time.",
                                  event.empty() ? profile.metric(profile.default_metric()).name : event)}};
  }
  const RuleWeigher weigher(profile, rules.interruptions);
  WaitClassifier waits(profile);
  const TimeSplit split = split_time(profile, rules, weigher, waits);
  const auto weights_for = [&](const Rule& rule) -> const RowWeights& {
    return rule.waiting ? split.waiting : split.busy;
  };
  Advice advice{.notes = notes_on(profile, split)};
  std::vector<std::string_view> unsure;
  for (const Rule& rule : rules.rules) {
    const auto cost = weigher.weigh(rule, weights_for(rule).rows, waits);
    Finding finding =
        finding_of(rule, weigher.functions(), cost.by_function, static_cast<double>(weights_for(rule).total));
    if (finding.share == 0 || finding.share < rule.least_share) continue;
    // A wait is timed, so one long one is evidence enough.
    if (cost.samples < kLeastSamples && !rule.waiting) {
      unsure.push_back(rule.name);
      continue;
    }
    if (recorded_on_this_machine(profile.metadata())) finding.settings = read_settings(rule.settings);
    advice.findings.push_back(std::move(finding));
  }
  if (!unsure.empty())
    advice.notes.push_back(
        fmt::format("Too few samples to judge: {}. Record for longer.", fmt::join(unsure, ", ")));
  std::ranges::stable_sort(advice.findings, {}, [&](const Finding& finding) {
    return std::pair(finding.is_minor(),
                     -finding.share * static_cast<double>(weights_for(finding.rule).total));
  });
  return advice;
}

}  // namespace flamewright
