#include "analyzer/diff/netting.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analyzer/diff/significance.hpp"

namespace flamewright {
namespace {

// With less than this part of it left after netting, a change counts as cancelled.
constexpr double kMostlyCancelled = 0.5;

using Group = std::vector<DiffFinding*>;

class Netting {
 public:
  Netting(std::vector<DiffFinding>& findings, const CostMatrix& matrix, const Normaliser& normaliser)
      : findings_(findings), matrix_(matrix), normaliser_(normaliser), net_weights_(matrix.runs.size()) {
    for (const DiffFinding& finding : findings) gross_.push_back(finding.percent);
  }

  void net_neighbours();
  void net_by_common_caller(const CallGraph& graph);
  Estimate hold_to(const std::optional<Change>& total);

 private:
  double gross(const DiffFinding& finding) const {
    return gross_[static_cast<std::size_t>(&finding - findings_.data())];
  }
  bool is_one_sided(const DiffFinding& finding) const {
    return matrix_.presence(finding.function) != Presence::both;
  }
  bool are_neighbours(const DiffFinding& one, const DiffFinding& other) const;
  Role neutral_role(const DiffFinding& finding, const Group& group) const;
  void net_group(const Group& group);
  Group causes();
  void dismiss(DiffFinding& finding, Role role) const;

  std::vector<DiffFinding>& findings_;
  const CostMatrix& matrix_;
  const Normaliser& normaliser_;
  std::vector<double> gross_;
  Series net_weights_;  // of all groups with a net change
};

void Netting::dismiss(DiffFinding& finding, Role role) const {
  finding.role = role;
  finding.percent = gross(finding);
}

Group Netting::causes() {
  Group group;
  for (DiffFinding& finding : findings_) {
    if (finding.role == Role::cause) group.push_back(&finding);
  }
  return group;
}

// Opposite changes in a caller and its callee, or in a new function and a gone one with the same caller.
bool Netting::are_neighbours(const DiffFinding& one, const DiffFinding& other) const {
  if (one.next_to) return &findings_[*one.next_to] == &other;
  if (one.percent * other.percent > 0) return false;
  const auto calls_other = [&](FrameId caller) { return other.callers.contains(caller); };
  return one.callers.contains(other.function) ||
         (is_one_sided(one) && is_one_sided(other) && std::ranges::any_of(one.callers, calls_other));
}

Role Netting::neutral_role(const DiffFinding& finding, const Group& group) const {
  const bool with_caller = std::ranges::any_of(group, [&](const DiffFinding* other) {
    return other->in_self && finding.callers.contains(other->function);
  });
  if (!with_caller || !is_one_sided(finding)) return Role::moved;
  return gross(finding) > 0 ? Role::split : Role::inlined;
}

void Netting::net_group(const Group& group) {
  Series weights(net_weights_.size());
  for (const DiffFinding* finding : group) add_to(weights, finding->weights);
  const Change change = judge(normaliser_.contrast(weights), kRemainderAlpha);
  const double net = change.stands_out() || group.size() == 1 ? change.percent.value : 0;
  if (net != 0) add_to(net_weights_, weights);

  double along = 0;
  for (const DiffFinding* finding : group) along += finding->percent * net > 0 ? finding->percent : 0;
  const bool cancelled = net == 0 || net / along < kMostlyCancelled;
  for (DiffFinding* finding : group) {
    if (finding->percent * net > 0) {
      finding->percent *= net / along;
    } else {
      dismiss(*finding, cancelled ? neutral_role(*finding, group) : Role::offset);
    }
  }
}

void Netting::net_neighbours() {
  const Group all = causes();
  std::vector<std::size_t> labels(all.size());
  std::iota(labels.begin(), labels.end(), 0);
  for (std::size_t one = 0; one < all.size(); ++one) {
    for (std::size_t other = 0; other < all.size(); ++other) {
      const std::size_t from = labels[one], to = labels[other];
      if (are_neighbours(*all[one], *all[other])) std::ranges::replace(labels, from, to);
    }
  }
  std::map<std::size_t, Group> groups;
  for (std::size_t index = 0; index < all.size(); ++index) groups[labels[index]].push_back(all[index]);
  for (const auto& [label, group] : groups) net_group(group);
}

void Netting::net_by_common_caller(const CallGraph& graph) {
  struct Opposites {
    std::size_t depth;
    DiffFinding* loss;
    DiffFinding* gain;
  };
  std::vector<Opposites> pairs;
  for (DiffFinding* loss : causes()) {
    for (DiffFinding* gain : causes()) {
      if (loss->percent > 0 && gain->percent < 0)
        pairs.push_back({graph.depth(graph.common_dominator(loss->function, gain->function)), loss, gain});
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), &Opposites::depth);
  for (const auto& [depth, loss, gain] : pairs) {
    const double cancelled = std::min(loss->percent, -gain->percent);
    loss->percent -= cancelled;
    gain->percent += cancelled;
  }
  const bool remains =
      pairs.empty() || judge(normaliser_.contrast(net_weights_), kRemainderAlpha).stands_out();
  for (DiffFinding* finding : causes()) {
    if (!remains || std::abs(finding->percent) < kResolution) dismiss(*finding, Role::offset);
  }
}

Estimate Netting::hold_to(const std::optional<Change>& total) {
  double sum = 0;
  for (const DiffFinding* finding : causes()) sum += finding->percent;
  if (sum == 0) return {};
  double part = 1;
  if (total) {
    // A significant total is what reports show, so it is the limit itself. Another only sets a bound.
    const Estimate& allowed = total->percent;
    part = std::min(1.0, (total->significant() ? allowed.value : sum > 0 ? allowed.high : allowed.low) / sum);
  }
  // Many changes that are each too small to see must then have made up for these.
  const bool contradicted = part <= 0 || (part < kMostlyCancelled && !total->significant());
  for (DiffFinding* finding : causes()) {
    finding->percent *= part;
    if (contradicted) dismiss(*finding, Role::offset);
  }
  if (contradicted) return {};
  const Change net = judge(normaliser_.contrast(net_weights_), kAlpha);
  return Estimate::around(sum * part, net.percent.margin() * part);
}

}  // namespace

Estimate net_findings(std::vector<DiffFinding>& findings, const CostMatrix& matrix, const CallGraph& graph,
                      const Normaliser& normaliser, const std::optional<Change>& total) {
  Netting netting(findings, matrix, normaliser);
  netting.net_neighbours();
  netting.net_by_common_caller(graph);
  const Estimate explained = netting.hold_to(total);
  std::erase_if(findings,
                [](const DiffFinding& finding) { return finding.next_to && finding.role != Role::cause; });
  return explained;
}

}  // namespace flamewright
