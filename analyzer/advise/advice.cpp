#include "analyzer/advise/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "analyzer/advise/machine.hpp"
#include "analyzer/advise/rule_cost.hpp"
#include "analyzer/model/metric_kind.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/query/summary.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostEvidence = 6;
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

TimeSplit split_time(const Profile& profile, const RuleSet& rules, const RuleWeigher& weigher) {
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
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (all_waiting || marked[index_of(profile.row_stacks()[row])]) {
      split.waiting.add(row, weights[row]);
    } else if (ends_in(idle, row)) {
      split.idle += weights[row];
    } else {
      split.busy.add(row, weights[row]);
    }
  }
  return split;
}

Finding weigh_finding(const Rule& rule, const RuleWeigher& weigher, const RowWeights& weights) {
  Finding finding{.rule = rule};
  if (weights.total == 0) return finding;
  const std::vector<double> costs = weigher.weigh(rule, weights.rows);
  const auto total = static_cast<double>(weights.total);
  finding.share = std::accumulate(costs.begin(), costs.end(), 0.0) / total;
  for (std::size_t id = 0; id < costs.size(); ++id) {
    const Function& function = weigher.functions().all()[id];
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
  if (split.waiting.total > 0 && split.busy.total == 0) {
    notes.emplace_back("The profile is of time off the CPU, so only the rules on waiting were tried.");
  } else if (split.waiting.total > 0) {
    notes.push_back(
        fmt::format("Threads were off the CPU in {:.1f}% of the profile. That time is judged apart.",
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

}  // namespace

double Finding::most_throughput_gain() const {
  if (rule.waiting) return 0;
  return share < 1 ? share / (1 - share) : std::numeric_limits<double>::infinity();
}

Advice advise(const Profile& profile, const RuleSet& rules) {
  // In a profile of allocations, say, malloc is in every stack and no cost at all.
  if (const MetricKind kind = kind_of_metric(profile, profile.default_metric());
      kind != MetricKind::time && kind != MetricKind::waiting) {
    const std::string& event = profile.metadata().event;
    return {.notes = {fmt::format("The profile measures {}, and the rules judge time.",
                                  event.empty() ? profile.metric(profile.default_metric()).name : event)}};
  }
  const RuleWeigher weigher(profile, rules.interruptions);
  const TimeSplit split = split_time(profile, rules, weigher);
  Advice advice{.notes = notes_on(profile, split)};
  for (const Rule& rule : rules.rules) {
    Finding finding = weigh_finding(rule, weigher, rule.waiting ? split.waiting : split.busy);
    if (finding.share == 0 || finding.share < rule.least_share) continue;
    if (recorded_on_this_machine(profile.metadata())) finding.settings = read_settings(rule.settings);
    advice.findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(advice.findings, {}, [](const Finding& finding) {
    return std::pair(finding.rule.waiting, -finding.share);
  });
  return advice;
}

}  // namespace flamewright
