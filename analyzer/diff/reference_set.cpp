// Maximum parsimony (Sankoff's algorithm) on the dominator tree. Each function has a shift: the logarithm of
// the factor by which its share moved. It inherits its dominator's shift for free, or takes another at the
// price of one change. So a change counts once, however many callees it affects. The root's shift is that of
// unchanged code. Costs are negative log-likelihoods.
#include "analyzer/diff/reference_set.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analyzer/diff/normaliser.hpp"
#include "analyzer/diff/totals.hpp"

namespace flamewright {
namespace {

// The price of one change: that of a shift which is three standard errors off.
constexpr double kChangePrice = 4.5;
// The choice is ambiguous when another is within this of it, which is odds of about 5 to 1.
constexpr double kClearLead = 1.6;
// Smaller functions count as part of their dominator, which bounds the work.
constexpr double kLeastVertexShare = 0.004;
// Unchanged functions still shift by about this against each other, through code layout and caches.
constexpr double kLayoutShift = 0.02;
// The scale of the Cauchy prior on the total's change: most changes to a program move it by less.
constexpr double kUsualTotalChange = 0.1;
// A reference set with less of the total would be too noisy to measure against.
constexpr double kLeastReferenceShare = 0.05;

struct Observation {
  double shift = 0;
  double error = kUnbounded;  // when there are too few samples to tell

  double distance(double other) const { return std::abs(shift - other) / error; }
  double cost(double other) const { return std::min(std::pow(distance(other), 2) / 2, kChangePrice); }
};

struct TreeVertex {
  std::size_t parent = 0;
  Series own;  // its self cost and that of its small callees
  Observation observed;
  std::vector<double> costs;  // of its subtree, for each candidate shift
};

Observation observe(const Normaliser& shares, const Series& weights) {
  const double base = shares.level(weights, Side::base), head = shares.level(weights, Side::head);
  if (base == 0 || head == 0) return {};
  return {std::log(head / base),
          std::hypot(shares.contrast(weights).standard_error / std::sqrt(base * head), kLayoutShift)};
}

// The root is first, and each vertex comes after its parent. Functions that one side lacks weigh nothing.
std::vector<TreeVertex> dominator_tree(const CostMatrix& matrix, const CallGraph& graph,
                                       const Normaliser& shares) {
  absl::flat_hash_map<FrameId, double> dominated;
  for (const FrameId function : std::views::reverse(graph.functions())) {
    const Series self = matrix.self_of(function);
    const double share = dominated[function] +=
        (shares.share(self, Side::base) + shares.share(self, Side::head)) / 2;
    dominated[graph.dominator(function)] += share;
  }
  std::vector<TreeVertex> tree{{.own = Series(matrix.runs.size())}};
  absl::flat_hash_map<FrameId, std::size_t> owners;
  for (const FrameId function : graph.functions()) {
    std::size_t owner = owners[graph.dominator(function)];
    if (dominated[function] >= kLeastVertexShare) {
      tree.push_back({.parent = std::exchange(owner, tree.size()), .own = Series(matrix.runs.size())});
    }
    owners[function] = owner;
  }
  for (std::size_t index = 0; index < matrix.functions.size(); ++index) {
    const auto function = static_cast<FrameId>(index);
    const auto owner = owners.find(function);
    if (matrix.presence(function) == Presence::both)
      add_to(tree[owner == owners.end() ? 0 : owner->second].own, matrix.self_of(function));
  }
  for (TreeVertex& vertex : tree) vertex.observed = observe(shares, vertex.own);
  return tree;
}

// What the totals say of the shift of unchanged code, which is the inverse of their own change.
Observation observe_total(const Runs& runs, Basis basis) {
  if (!runs.same_unit()) return {};
  const Contrast total = total_contrast(runs, basis);
  if (total.value <= -100) return {};
  return {-std::log1p(total.value / 100),
          std::hypot(total.standard_error / (100 + total.value), kLayoutShift / 2)};
}

double prior_cost(double shift, const Observation& total, bool same_work) {
  const double cauchy = 1 / (1 + std::pow(shift / kUsualTotalChange, 2));
  const double agreement = std::exp(-std::pow(total.distance(shift), 2) / 2);
  if (same_work) return -std::log(cauchy) + std::pow(total.distance(shift), 2) / 2;
  // The runs may have done the same work or not, with even odds.
  return -std::log(cauchy + agreement * kUsualTotalChange / total.error);
}

}  // namespace

std::optional<ReferenceSet> find_reference_set(const CostMatrix& matrix, const CallGraph& graph,
                                               Basis basis) {
  const Runs& runs = matrix.runs;
  const Normaliser shares = Normaliser::relative_to(runs, runs.each(&Run::sampled));
  std::vector<TreeVertex> tree = dominator_tree(matrix, graph, shares);
  const bool same_work = basis == Basis::run || basis == Basis::work;
  const Observation total = observe_total(runs, basis);

  std::vector<double> shifts;
  for (const TreeVertex& vertex : tree) {
    if (std::isfinite(vertex.observed.error)) shifts.push_back(vertex.observed.shift);
  }
  if (shifts.empty()) return std::nullopt;
  if (same_work) shifts.push_back(total.shift);

  for (TreeVertex& vertex : tree) {
    for (const double shift : shifts) vertex.costs.push_back(vertex.observed.cost(shift));
  }
  for (const TreeVertex& vertex : tree | std::views::drop(1) | std::views::reverse) {
    const double changed = std::ranges::min(vertex.costs) + kChangePrice;
    for (std::size_t at = 0; at < shifts.size(); ++at)
      tree[vertex.parent].costs[at] += std::min(vertex.costs[at], changed);
  }
  std::vector<double> costs = tree[0].costs;
  for (std::size_t at = 0; at < shifts.size(); ++at) costs[at] += prior_cost(shifts[at], total, same_work);
  const auto best = static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin());

  ReferenceSet reference{.weights = Series(runs.size())};
  std::vector<bool> unchanged;
  double precision = 0;
  for (const TreeVertex& vertex : tree) {
    const bool inherits = vertex.costs[best] <= std::ranges::min(vertex.costs) + kChangePrice;
    unchanged.push_back(unchanged.empty() || (inherits && unchanged[vertex.parent]));
    if (!unchanged.back() || vertex.observed.cost(shifts[best]) == kChangePrice) continue;
    add_to(reference.weights, vertex.own);
    precision += std::pow(vertex.observed.error, -2);
  }
  if (std::min(shares.share(reference.weights, Side::base), shares.share(reference.weights, Side::head)) <
      kLeastReferenceShare)
    return std::nullopt;
  const Observation chosen{shifts[best], 1 / std::sqrt(precision)};
  for (std::size_t at = 0; at < shifts.size(); ++at) {
    reference.ambiguous = reference.ambiguous ||
                          (chosen.cost(shifts[at]) == kChangePrice && costs[at] < costs[best] + kClearLead);
  }
  return reference;
}

}  // namespace flamewright
