// The call tree is cut into the largest pieces that each moved as one. Pieces then vote for the factor by
// which shares moved. Votes are handed down the tree, so one cause has one vote however many callees it has.
#include "analyzer/diff/steady_part.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/diff/yardstick.hpp"

namespace flamewright {
namespace {

constexpr double kLeastBranchShare = 0.01;
constexpr double kLeastVoterShare = 0.005;
constexpr double kSplitChance = 0.002;
// A function with no more than this of its cost in one place is a branch of its own.
constexpr double kScattered = 0.9;
// Factors this close agree, however precise they are.
constexpr double kAgreement = 0.02;
constexpr double kLeastTurnout = 0.5;
constexpr double kCloseVote = 0.7;

struct Branch {
  std::size_t parent = 0;
  Series own;  // what is in no child
  Series total;
  std::vector<std::size_t> children;
  bool moves_as_one = true;
  double standing = 1;  // scales its claim on its parent's vote
  double vote = 0;
};

struct Voter {
  const Series* weights = nullptr;
  double vote = 0;
  double shift = 0;  // of the logarithm of its share
  double error = 0;

  double distance_to(double other) const { return std::abs(shift - other) / std::hypot(error, kAgreement); }
};

void add_to(Series& sum, const Series& added) {
  std::ranges::transform(sum, added, sum.begin(), std::plus());
}

// By side. With these, a cost's weights add up to the mean of its shares of the two sides.
std::array<double, 2> share_per_weight(const Runs& runs) {
  const Series totals = runs.totals();
  return {0.5 / runs.sum(totals, Side::base), 0.5 / runs.sum(totals, Side::head)};
}

std::vector<float> node_shares(const Runs& runs, const StackTree& tree, const RunRows& rows) {
  const std::array parts = share_per_weight(runs);
  std::vector<float> shares(tree.size());
  for (const RunRow& row : rows.below())
    shares[index_of(row.stack)] += static_cast<float>(row.weight * parts[index_of(runs.side_of(row.run))]);
  for (std::size_t node = shares.size() - 1; node > 0; --node)
    shares[index_of(tree.parent(static_cast<StackId>(node)))] += shares[node];
  return shares;
}

// Those of the `suspects` that are called from many places, each with a branch's index from 1 on.
absl::flat_hash_map<FrameId, std::uint32_t> scattered_functions(const StackTree& tree,
                                                                const std::vector<float>& shares,
                                                                const std::vector<FrameId>& suspects) {
  absl::flat_hash_map<FrameId, std::pair<double, double>> largest_and_sum;
  for (const FrameId suspect : suspects) largest_and_sum[suspect] = {};
  for (std::size_t node = 1; node < shares.size(); ++node) {
    const auto found = largest_and_sum.find(tree.frame(static_cast<StackId>(node)));
    if (found == largest_and_sum.end()) continue;
    found->second = {std::max<double>(found->second.first, shares[node]),
                     found->second.second + shares[node]};
  }
  absl::flat_hash_map<FrameId, std::uint32_t> scattered;
  for (const FrameId suspect : suspects) {
    const auto [largest, sum] = largest_and_sum[suspect];
    if (largest <= kScattered * sum) scattered.emplace(suspect, scattered.size() + 1);
  }
  return scattered;
}

template <class OwnerOf>
void weigh_branches(const Runs& runs, const RunRows& rows, const OwnerOf& owner_of,
                    std::vector<Branch>& branches) {
  for (Branch& branch : branches) branch.own = branch.total = Series(runs.size());
  for (const RunRow& row : rows.below()) branches[owner_of(row.stack)].own[row.run] += row.weight;
  for (std::size_t index = branches.size(); index-- > 0;) {
    Branch& branch = branches[index];
    add_to(branch.total, branch.own);
    if (index == 0) break;
    add_to(branches[branch.parent].total, branch.total);
    branches[branch.parent].children.push_back(index);
  }
}

// The tree's large nodes, each parent before its children. The first is the root.
std::vector<Branch> large_branches(const Runs& runs, const StackTree& tree, const RunRows& rows,
                                   const std::vector<FrameId>& suspects) {
  const std::vector<float> shares = node_shares(runs, tree, rows);
  const auto scattered = scattered_functions(tree, shares, suspects);
  std::vector<Branch> branches(1 + scattered.size());
  // One function is likelier to have changed than all that lies around its many calls.
  for (const auto& [frame, index] : scattered) branches[index].standing = 0.5;
  std::vector<std::uint32_t> owners(tree.size());
  for (std::size_t node = 1; node < owners.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    const std::uint32_t above = owners[node] = owners[index_of(tree.parent(stack))];
    if (above != 0 && above <= scattered.size()) continue;
    if (const auto found = scattered.find(tree.frame(stack)); found != scattered.end()) {
      owners[node] = found->second;
    } else if (shares[node] >= kLeastBranchShare &&
               rows.below(stack).size() < rows.below(tree.parent(stack)).size()) {
      owners[node] = static_cast<std::uint32_t>(branches.size());
      branches.push_back({.parent = above});
    }
  }
  weigh_branches(runs, rows, [&](StackId stack) { return owners[index_of(stack)]; }, branches);
  return branches;
}

// The root, and a branch for the self cost of each large function, wherever it is called from.
std::vector<Branch> leaf_branches(const Runs& runs, const StackTree& tree, const RunRows& rows) {
  const std::array parts = share_per_weight(runs);
  absl::flat_hash_map<FrameId, double> shares;
  for (const RunRow& row : rows.below())
    shares[tree.frame(row.stack)] += row.weight * parts[index_of(runs.side_of(row.run))];
  absl::flat_hash_map<FrameId, std::size_t> owners;
  for (const RunRow& row : rows.below()) {
    const FrameId leaf = tree.frame(row.stack);
    if (shares[leaf] >= kLeastVoterShare / 2) owners.try_emplace(leaf, owners.size() + 1);
  }
  std::vector<Branch> branches(1 + owners.size());
  weigh_branches(runs, rows, [&](StackId stack) { return owners[tree.frame(stack)]; }, branches);
  return branches;
}

// Whether `piece` kept its proportion to the rest of `whole`.
bool keeps_proportion(const Runs& runs, const Series& piece, const Series& whole) {
  Series odds;
  Series sampling;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const double sample = runs.all[run].weight_per_sample();
    const double offset = std::max(sample, 1e-5 * runs.all[run].total);
    const double inside = piece[run] + offset;
    const double rest = whole[run] - piece[run] + offset;
    odds.push_back(std::log(inside / rest));
    sampling.push_back(sample / inside + sample / rest + (runs.single() ? kAgreement * kAgreement : 0));
  }
  const auto moments = [&](Side side) {
    Moments own = moments_of(runs.part(odds, side));
    own.variance = std::max({own.variance, runs.mean(sampling, side), 1e-6});
    return own;
  };
  // Too few runs would let anything pass Welch's test.
  constexpr std::size_t kRunsForWelch = 6;
  const Difference difference = runs.size() < kRunsForWelch
                                    ? z_test(moments(Side::base), moments(Side::head))
                                    : welch_test(moments(Side::base), moments(Side::head));
  return difference.p_value > kSplitChance;
}

void mark_what_moves_as_one(const Runs& runs, std::vector<Branch>& branches) {
  for (auto branch = branches.rbegin(); branch != branches.rend(); ++branch) {
    branch->moves_as_one =
        std::ranges::all_of(branch->children,
                            [&](std::size_t child) {
                              return branches[child].moves_as_one &&
                                     keeps_proportion(runs, branches[child].total, branch->total);
                            }) &&
        (branch->children.empty() || keeps_proportion(runs, branch->own, branch->total));
  }
}

std::vector<Voter> hand_down_votes(const Runs& runs, std::vector<Branch>& branches) {
  mark_what_moves_as_one(runs, branches);
  const Series totals = runs.totals();
  const Yardstick shares = Yardstick::relative_to(runs, totals);
  // Size counts for little: one large function is likelier to have changed than two small ones alike.
  const auto claim = [&](const Series& weights) {
    const double base = runs.sum(weights, Side::base) / runs.sum(totals, Side::base);
    const double head = runs.sum(weights, Side::head) / runs.sum(totals, Side::head);
    const bool votes = std::min(base, head) >= kLeastVoterShare && std::ranges::min(weights) > 0;
    return votes ? std::pow(base + head, 0.2) : 0;
  };
  std::vector<Voter> voters;
  const auto enrol = [&](const Series& weights, double vote) {
    if (vote == 0) return;
    const Difference shift = shares.log_change(weights);
    voters.push_back({&weights, vote, shift.change.value, shift.standard_error});
  };
  branches[0].vote = 1;
  for (const Branch& branch : branches) {
    if (branch.moves_as_one) {
      enrol(branch.total, branch.vote);
      continue;
    }
    double claims = claim(branch.own);
    for (const std::size_t child : branch.children)
      claims += branches[child].standing * claim(branches[child].total);
    if (claims == 0) continue;
    enrol(branch.own, branch.vote * claim(branch.own) / claims);
    for (const std::size_t child : branch.children)
      branches[child].vote = branch.vote * branches[child].standing * claim(branches[child].total) / claims;
  }
  return voters;
}

// The voters' share of the side of which they make up more.
double turnout(const Runs& runs, const std::vector<Voter>& voters) {
  Series sum(runs.size());
  for (const Voter& voter : voters) add_to(sum, *voter.weights);
  const auto share = [&](Side side) { return runs.sum(sum, side) / runs.sum(runs.totals(), side); };
  return std::max(share(Side::base), share(Side::head));
}

// Higher for a piece whose weights, and not only whose share, stayed as they were.
double length_support(const Runs& runs, const Voter& voter, const Series& exposures, bool same_work) {
  if (exposures.empty()) return 1;
  const Yardstick absolute = Yardstick::absolute(runs, exposures);
  const auto squared_distance = [&](const Series& weights) {
    const Difference change = absolute.log_change(weights);
    return std::pow(change.change.value / std::hypot(change.standard_error, kAgreement), 2);
  };
  if (same_work) return 0.02 + 1 / (1 + squared_distance(*voter.weights) / 4);
  // Equal totals are what runs of a fixed time give, whichever piece changed, so they favour none.
  return 0.1 + std::exp(-squared_distance(*voter.weights) / 4) +
         3 * std::exp(-squared_distance(runs.totals()) / 4);
}

}  // namespace

std::optional<SteadyPart> find_steady_part(const Runs& runs, const StackTree& tree, const RunRows& rows,
                                           const std::vector<FrameId>& suspects, const Series& exposures,
                                           bool same_work) {
  std::vector<Branch> branches = large_branches(runs, tree, rows, suspects);
  std::vector<Voter> voters = hand_down_votes(runs, branches);
  if (turnout(runs, voters) < kLeastTurnout) {
    // Most call paths are new or gone, but the code at their ends may be the same.
    branches = leaf_branches(runs, tree, rows);
    voters = hand_down_votes(runs, branches);
  }
  if (voters.empty()) return std::nullopt;

  std::vector<double> scores;
  for (const Voter& candidate : voters) {
    double votes = 0;
    for (const Voter& voter : voters)
      votes += voter.vote * std::exp(-std::pow(voter.distance_to(candidate.shift), 2) / 8);
    scores.push_back(votes * length_support(runs, candidate, exposures, same_work));
  }
  const auto best = std::ranges::max_element(scores);
  const double shift = voters[static_cast<std::size_t>(best - scores.begin())].shift;

  SteadyPart steady{.weights = Series(runs.size())};
  for (std::size_t index = 0; index < voters.size(); ++index) {
    const double distance = voters[index].distance_to(shift);
    if (distance <= 2) add_to(steady.weights, *voters[index].weights);
    if (distance > 4 && scores[index] > kCloseVote * *best) steady.doubtful = true;
  }
  return steady;
}

}  // namespace flamewright
