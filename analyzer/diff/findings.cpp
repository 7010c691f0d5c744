// A greedy cover: again and again, the suspect that best explains what is left takes its samples.
#include "analyzer/diff/findings.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <cmath>
#include <tuple>

#include "analyzer/diff/node_index.hpp"
#include "analyzer/diff/significance.hpp"

namespace flamewright {
namespace {

// More than any report shows.
constexpr std::size_t kMostFindings = 40;
// Scores this close to the best are a tie, as along a chain of calls with little cost of their own.
constexpr double kTiedScore = 0.93;
// A suspect with less than this of its change left has been explained by others.
constexpr double kLeastLeft = 0.4;
// A callee has moved here when its other callers lost at least this much of what it gained, or the reverse.
constexpr double kMostlyMoved = 0.5;
// The least part of a finding that a callee or a counterpart must be, to be tested by itself.
constexpr double kNotablePart = 0.2;

using Functions = absl::flat_hash_set<FrameId>;

// A node of the stack tree, and the rows there that a finding may take.
struct Site {
  StackId stack{};
  std::vector<const RunRow*> rows;
};

class Cover {
 public:
  Cover(const CostMatrix& matrix, const RunRows& rows, const Normaliser& normaliser,
        const std::vector<Suspect>& suspects)
      : matrix_(matrix),
        tree_(matrix.merged().stacks()),
        rows_(rows),
        normaliser_(normaliser),
        by_function_(tree_, matrix.functions.size(), [&](StackId stack) { return tree_.frame(stack); }),
        by_caller_(tree_, matrix.functions.size(),
                   [&](StackId stack) { return tree_.frame(tree_.parent(stack)); }),
        taken_(rows.below().size()) {
    for (const Suspect& suspect : suspects) {
      open_.push_back(&suspect);
      explained_[suspect.function] = {};
    }
  }

  // Empty when all is explained.
  std::optional<DiffFinding> take_best();
  // The samples next to a finding that changed the other way, if any did significantly.
  std::vector<DiffFinding> take_counterparts(const DiffFinding& finding);

 private:
  struct Amount {
    double percent = 0;
    double size = 0;
  };
  struct Explained {
    Amount self;
    Amount total;
    const RunRow* last_row = nullptr;  // so that recursion counts a row once
  };

  double percent_of(const RunRow& row) const { return row.weight * normaliser_.percent_per_weight(row.run); }
  bool is_one_sided(FrameId function) const { return matrix_.presence(function) != Presence::both; }
  bool opposes(const Series& weights, double percent, double least_part) const;
  Series weights_of(const std::vector<Site>& sites) const;
  std::vector<Site> free_sites(std::span<const StackId> nodes, bool only_self) const;

  std::optional<Suspect> left_of(const Suspect& suspect) const;
  const Suspect* best() const;
  Functions moved_callees(const std::vector<Site>& sites) const;
  void credit(const RunRow& row, StackId innermost);
  DiffFinding take(const std::vector<Site>& sites, bool in_self);

  const CostMatrix& matrix_;
  const StackTree& tree_;
  const RunRows& rows_;
  const Normaliser& normaliser_;
  NodeIndex by_function_, by_caller_;  // the second also has the outermost frames, under function 0
  std::vector<const Suspect*> open_;
  absl::flat_hash_map<FrameId, Explained> explained_;  // of the suspects
  std::vector<bool> taken_;
};

bool Cover::opposes(const Series& weights, double percent, double least_part) const {
  const Contrast contrast = normaliser_.contrast(weights);
  return -contrast.value / percent >= least_part && contrast.p_value() < kAlpha;
}

Series Cover::weights_of(const std::vector<Site>& sites) const {
  Series weights(matrix_.runs.size());
  for (const Site& site : sites) {
    for (const RunRow* row : site.rows) weights[row->run] += row->weight;
  }
  return weights;
}

// The rows that no finding has, at or below `nodes`, which are in rising order. Each is given to the
// outermost.
std::vector<Site> Cover::free_sites(std::span<const StackId> nodes, bool only_self) const {
  std::vector<Site> sites;
  std::vector<bool> covered(taken_.size());
  for (const StackId stack : nodes) {
    const std::span<const RunRow> below = rows_.below(stack);
    if (below.empty() || covered[rows_.position_of(below.front())]) continue;
    if (!only_self) std::fill_n(covered.begin() + (below.data() - rows_.below().data()), below.size(), true);
    Site site{stack};
    for (const RunRow& row : below) {
      if (only_self && row.stack != stack) break;
      if (!taken_[rows_.position_of(row)]) site.rows.push_back(&row);
    }
    if (!site.rows.empty()) sites.push_back(std::move(site));
  }
  return sites;
}

std::optional<Suspect> Cover::left_of(const Suspect& suspect) const {
  const Explained& explained = explained_.at(suspect.function);
  const Amount& amount = suspect.in_self ? explained.self : explained.total;
  const double part_left = std::min(1.0, 1 - amount.percent / suspect.percent);
  Suspect left = suspect;
  left.percent *= part_left;
  left.size = std::max(suspect.size - amount.size, std::abs(left.percent));
  if (part_left < kLeastLeft || std::abs(left.percent) < kResolution) return std::nullopt;
  return left;
}

const Suspect* Cover::best() const {
  std::vector<std::pair<Suspect, const Suspect*>> tied;
  double best_score = 0;
  for (const Suspect* suspect : open_) {
    if (const auto left = left_of(*suspect)) {
      tied.emplace_back(*left, suspect);
      best_score = std::max(best_score, left->score());
    }
  }
  std::erase_if(tied, [&](const auto& entry) { return entry.first.score() < kTiedScore * best_score; });
  if (tied.empty()) return nullptr;
  // In a chain of calls that change alike, new code is named by its entry, and old code by its innermost.
  const auto preference = [&](const auto& entry) {
    const Suspect& left = entry.first;
    const std::int64_t size = std::llround(1e6 * left.size);
    const auto depth = static_cast<std::int64_t>(index_of(left.function));
    return is_one_sided(left.function) ? std::tuple(true, size, -depth, !left.in_self)
                                       : std::tuple(false, -size, depth, !left.in_self);
  };
  return std::ranges::max_element(tied, {}, preference)->second;
}

// The functions below the sites whose cost only changed callers: what they gained here, they lost elsewhere.
Functions Cover::moved_callees(const std::vector<Site>& sites) const {
  struct Callee {
    Series here;
    const RunRow* last_row = nullptr;
  };
  absl::flat_hash_map<FrameId, Callee> callees;
  // The outermost callee of each row that both sides have, which stands for the rest when many moved
  // together.
  absl::flat_hash_map<FrameId, Series> entries;
  const auto add = [&](Series& weights, const RunRow& row) {
    weights.resize(matrix_.runs.size());
    weights[row.run] += row.weight;
  };
  for (const Site& site : sites) {
    for (const RunRow* row : site.rows) {
      std::optional<FrameId> entry;
      for (StackId stack = row->stack; stack != site.stack; stack = tree_.parent(stack)) {
        const FrameId function = tree_.frame(stack);
        if (is_one_sided(function) || function == tree_.frame(site.stack)) continue;
        entry = function;
        Callee& callee = callees[function];
        if (std::exchange(callee.last_row, row) != row) add(callee.here, *row);
      }
      if (entry) add(entries[*entry], *row);
    }
  }

  const double percent = normaliser_.contrast(weights_of(sites)).value;
  const auto elsewhere = [&](FrameId function) {
    Series weights = matrix_.total_of(function);
    std::ranges::transform(weights, callees.at(function).here, weights.begin(),
                           [](double all, double here) { return std::max(0.0, all - here); });
    return weights;
  };
  const auto has_moved = [&](const Series& here, const Series& others) {
    const double gained = normaliser_.contrast(here).value;
    return gained / percent >= kNotablePart && opposes(others, gained, kMostlyMoved);
  };
  Functions moved;
  Series all_here(matrix_.runs.size()), all_elsewhere(matrix_.runs.size());
  for (const auto& [function, here] : entries) {
    add_to(all_here, here);
    add_to(all_elsewhere, elsewhere(function));
  }
  const bool together = has_moved(all_here, all_elsewhere);
  for (const auto& [function, callee] : callees) {
    if ((together && entries.contains(function)) || has_moved(callee.here, elsewhere(function)))
      moved.insert(function);
  }
  return moved;
}

// Counts a row as explained for the suspects from `innermost` outwards.
void Cover::credit(const RunRow& row, StackId innermost) {
  const auto add = [percent = percent_of(row)](Amount& amount) {
    amount.percent += percent;
    amount.size += std::abs(percent);
  };
  for (StackId stack = innermost; stack != StackId::root; stack = tree_.parent(stack)) {
    const auto found = explained_.find(tree_.frame(stack));
    if (found == explained_.end()) continue;
    if (stack == row.stack) add(found->second.self);
    if (std::exchange(found->second.last_row, &row) != &row) add(found->second.total);
  }
}

DiffFinding Cover::take(const std::vector<Site>& sites, bool in_self) {
  DiffFinding finding{.in_self = in_self, .weights = weights_of(sites)};
  for (const Site& site : sites) {
    double here = 0;
    for (const RunRow* row : site.rows) {
      taken_[rows_.position_of(*row)] = true;
      credit(*row, row->stack);
      finding.leaves[tree_.frame(row->stack)] += percent_of(*row);
      here += percent_of(*row);
    }
    finding.stacks.emplace_back(here, site.stack);
    finding.percent += here;
    StackId caller = tree_.parent(site.stack);
    while (caller != StackId::root && is_one_sided(tree_.frame(caller))) caller = tree_.parent(caller);
    if (caller != StackId::root) finding.callers.insert(tree_.frame(caller));
  }
  return finding;
}

std::optional<DiffFinding> Cover::take_best() {
  const Suspect* suspect = best();
  if (suspect == nullptr) return std::nullopt;
  std::erase(open_, suspect);
  std::vector<Site> sites = free_sites(by_function_[suspect->function], suspect->in_self);

  // Moved callees keep their samples, so that a change of their own can still be found.
  const Functions moved = moved_callees(sites);
  std::vector<std::pair<double, StackId>> moves;
  for (Site& site : sites) {
    double& here = moves.emplace_back(0, site.stack).first;
    std::erase_if(site.rows, [&](const RunRow* row) {
      std::optional<StackId> outermost;
      for (StackId stack = row->stack; !moved.empty() && stack != site.stack; stack = tree_.parent(stack)) {
        if (moved.contains(tree_.frame(stack))) outermost = stack;
      }
      if (!outermost) return false;
      credit(*row, tree_.parent(*outermost));
      here += percent_of(*row);
      return true;
    });
  }

  DiffFinding finding = take(sites, suspect->in_self);
  finding.function = suspect->function;
  const bool remains = judge(normaliser_.contrast(finding.weights), kRemainderAlpha).stands_out();
  if (!moved.empty() && (!remains || finding.percent * suspect->percent < 0)) {
    finding.role = Role::moved;
    finding.percent = suspect->percent;
    finding.stacks = std::move(moves);
  }
  return finding;
}

std::vector<DiffFinding> Cover::take_counterparts(const DiffFinding& finding) {
  const auto is_new_or_gone = [&](StackId stack) {
    return tree_.parent(stack) != StackId::root && is_one_sided(tree_.frame(stack));
  };
  const auto is_callee = [&](StackId stack) {
    return tree_.parent(stack) != StackId::root && tree_.frame(stack) != finding.function;
  };
  std::vector<DiffFinding> found;
  double left = finding.percent;
  const auto consider = [&](const NodeIndex& index, const Functions& functions, const auto& wanted,
                            bool in_self) {
    if (left / finding.percent < kNotablePart) return;
    // Marking them is quicker than sorting them.
    boost::dynamic_bitset<> marked(tree_.size());
    for (const FrameId function : functions) {
      for (const StackId stack : index[function]) marked.set(index_of(stack));
    }
    std::vector<StackId> nodes;
    for (std::size_t node = marked.find_first(); node < marked.size(); node = marked.find_next(node)) {
      if (wanted(static_cast<StackId>(node))) nodes.push_back(static_cast<StackId>(node));
    }
    const std::vector<Site> sites = free_sites(nodes, in_self);
    if (!opposes(weights_of(sites), finding.percent, kNotablePart)) return;
    DiffFinding& counterpart = found.emplace_back(take(sites, in_self));
    const auto part = [&](const auto& stack) { return stack.first / counterpart.percent; };
    counterpart.function = tree_.frame(std::ranges::max(counterpart.stacks, {}, part).second);
    std::erase_if(counterpart.stacks,
                  [&](const auto& stack) { return tree_.frame(stack.second) != counterpart.function; });
    left += counterpart.percent;
  };
  // What replaced it; what was inlined into it or split off; and the caller that it was inlined into or split
  // from.
  consider(by_caller_, finding.callers, is_new_or_gone, false);
  if (finding.in_self) {
    consider(
        by_caller_, {finding.function},
        [&](StackId stack) { return is_new_or_gone(stack) && is_callee(stack); }, false);
    consider(by_caller_, {finding.function}, is_callee, false);
  }
  consider(by_function_, finding.callers, [](StackId /*any*/) { return true; }, true);
  return found;
}

}  // namespace

std::vector<DiffFinding> find_changes(const CostMatrix& matrix, const RunRows& rows,
                                      const Normaliser& normaliser, const std::vector<Suspect>& suspects) {
  if (suspects.empty()) return {};
  Cover cover(matrix, rows, normaliser, suspects);
  std::vector<DiffFinding> findings;
  while (findings.size() < kMostFindings) {
    std::optional<DiffFinding> next = cover.take_best();
    if (!next) break;
    findings.push_back(std::move(*next));
  }
  std::erase_if(findings, [](const DiffFinding& finding) { return std::abs(finding.percent) < kResolution; });
  for (std::size_t index = 0, count = findings.size(); index < count; ++index) {
    if (findings[index].role != Role::cause) continue;
    for (DiffFinding& counterpart : cover.take_counterparts(findings[index])) {
      counterpart.next_to = index;
      findings.push_back(std::move(counterpart));
    }
  }
  return findings;
}

}  // namespace flamewright
