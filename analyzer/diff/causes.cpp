// Again and again, the suspect that best explains what is left becomes a cause, and its samples are set
// aside.
#include "analyzer/diff/causes.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace flamewright {
namespace {

constexpr std::size_t kMostCauses = 40;
constexpr std::size_t kMostPaths = 3;
constexpr double kNearlyAsGood = 0.93;
// A suspect with less than this of its change left has been explained by others.
constexpr double kLeastLeft = 0.4;
// A cause is a move when this much of its change is made up for by the same code elsewhere.
constexpr double kMostlyMoved = 0.5;

using PointsByFrame = absl::flat_hash_map<FrameId, double>;

struct Finding {
  const Suspect* suspect = nullptr;
  Cause cause;
  PointsByFrame leaves;   // its change, by the function in which the samples fell
  PointsByFrame callers;  // and by the function that called it
};

bool is_in_program(const Profile& merged, const Frame& frame) {
  const std::string_view module = merged.string(merged.module(frame.module).path);
  return frame.kind == FrameKind::user && !module.empty() && !module.starts_with('[') &&
         module.find(".so") == std::string_view::npos;
}

// What is still to be explained of each suspect's change.
class Ledger {
 public:
  Ledger(const Profile& merged, const RunRows& rows, const Series& points_per_weight,
         const std::vector<Suspect>& suspects)
      : merged_(merged),
        rows_(rows),
        points_per_weight_(points_per_weight),
        suspects_(suspects),
        explained_(merged.frames().size()),
        taken_(rows.below().size()) {}

  // Null when all is explained.
  const Suspect* best(bool only_self) const;
  Finding take(const Suspect& suspect);

 private:
  struct Amount {
    double points = 0;
    double size = 0;
  };
  struct Explained {
    Amount self;
    Amount total;
    const RunRow* last_row = nullptr;  // so that recursion counts a row once
  };

  std::optional<Suspect> left_of(const Suspect& suspect) const;
  void set_aside(const RunRow& row, double points);
  std::vector<CallPath> largest_paths(std::vector<std::pair<double, StackId>> places, double whole) const;

  const Profile& merged_;
  const RunRows& rows_;
  const Series& points_per_weight_;
  const std::vector<Suspect>& suspects_;
  std::vector<Explained> explained_;
  std::vector<bool> taken_;
};

std::optional<Suspect> Ledger::left_of(const Suspect& suspect) const {
  const Explained& explained = explained_[index_of(suspect.frame)];
  const Amount& amount = suspect.in_self ? explained.self : explained.total;
  const double part_left = std::min(1.0, 1 - amount.points / suspect.points);
  Suspect left = suspect;
  left.points *= part_left;
  left.size = std::max(suspect.size - amount.size, std::abs(left.points));
  if (part_left < kLeastLeft || std::abs(left.points) < kLeastPoints) return std::nullopt;
  return left;
}

const Suspect* Ledger::best(bool only_self) const {
  std::vector<std::pair<Suspect, const Suspect*>> open;
  double best_score = 0;
  for (const Suspect& suspect : suspects_) {
    const auto left = left_of(suspect);
    if (!left || (only_self && !suspect.in_self)) continue;
    open.emplace_back(*left, &suspect);
    best_score = std::max(best_score, left->score());
  }
  std::erase_if(open, [&](const auto& entry) { return entry.first.score() < kNearlyAsGood * best_score; });
  if (open.empty()) return nullptr;
  // In a chain of calls that change alike, new code is named by its entry, and old code by its innermost.
  const auto preference = [](const auto& entry) {
    const Suspect& left = entry.first;
    const std::int64_t size = std::llround(1e6 * left.size);
    const auto depth = static_cast<std::int64_t>(index_of(left.frame));
    return left.one_sided ? std::tuple(true, size, -depth, !left.in_self)
                          : std::tuple(false, -size, depth, !left.in_self);
  };
  return std::ranges::max_element(open, {}, preference)->second;
}

void Ledger::set_aside(const RunRow& row, double points) {
  const StackTree& tree = merged_.stacks();
  const auto add = [&](Amount& amount) {
    amount.points += points;
    amount.size += std::abs(points);
  };
  taken_[rows_.position_of(row)] = true;
  add(explained_[index_of(tree.frame(row.stack))].self);
  for (StackId stack = row.stack; stack != StackId::root; stack = tree.parent(stack)) {
    Explained& explained = explained_[index_of(tree.frame(stack))];
    if (std::exchange(explained.last_row, &row) != &row) add(explained.total);
  }
}

std::vector<CallPath> Ledger::largest_paths(std::vector<std::pair<double, StackId>> places,
                                            double whole) const {
  std::ranges::stable_sort(places, std::greater(), [&](const auto& place) { return place.first / whole; });
  std::vector<CallPath> paths;
  std::vector<FrameId> frames;
  for (const auto& [points, stack] : places) {
    if (paths.size() == kMostPaths || (!paths.empty() && points / whole < 0.1)) break;
    CallPath& path = paths.emplace_back(CallPath{.points = points});
    merged_.stacks().frames_of(stack, frames);
    for (const FrameId frame : frames) {
      if (is_in_program(merged_, merged_.frame(frame))) path.own_code = path.names.size();
      path.names.emplace_back(merged_.function_name(frame));
    }
  }
  return paths;
}

Finding Ledger::take(const Suspect& suspect) {
  const StackTree& tree = merged_.stacks();
  Finding finding{&suspect, {.function = index_of(suspect.frame), .in_self = suspect.in_self}};
  std::vector<std::pair<double, StackId>> places;
  for (std::size_t node = 1; node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    if (tree.frame(stack) != suspect.frame) continue;
    double here = 0;
    for (const RunRow& row : rows_.below(stack)) {
      if (suspect.in_self && row.stack != stack) break;
      if (taken_[rows_.position_of(row)]) continue;
      const double points = row.weight * points_per_weight_[row.run];
      set_aside(row, points);
      finding.leaves[tree.frame(row.stack)] += points;
      here += points;
    }
    if (here == 0) continue;
    places.emplace_back(here, stack);
    if (tree.parent(stack) != StackId::root) finding.callers[tree.frame(tree.parent(stack))] += here;
    finding.cause.points += here;
  }
  // Setting another cause's samples aside can make a change seem greater than it is.
  if (finding.cause.points / suspect.points > 1) finding.cause.points = suspect.points;
  finding.cause.paths = largest_paths(std::move(places), suspect.points);
  return finding;
}

void explain(Ledger& ledger, bool only_self, std::vector<Finding>& findings) {
  while (findings.size() < kMostCauses) {
    const Suspect* next = ledger.best(only_self);
    if (next == nullptr) return;
    findings.push_back(ledger.take(*next));
  }
}

// How much of `own` is cancelled by `others`, frame by frame. It has the sign of `whole`.
double cancelled(const PointsByFrame& own, const PointsByFrame& others, double whole) {
  const double sign = whole > 0 ? 1 : -1;
  double sum = 0;
  for (const auto& [frame, points] : own) {
    const auto other = others.find(frame);
    if (other != others.end()) sum += std::max(0.0, std::min(sign * points, -sign * other->second));
  }
  return sign * sum;
}

// The part of a finding's change that is the work of opposite findings, reached another way.
double moved_points(const Finding& finding, const std::vector<Finding>& findings, bool only_from_moves) {
  PointsByFrame leaves;
  PointsByFrame reshuffled;
  for (const Finding& other : findings) {
    if (other.cause.points * finding.cause.points > 0 || (only_from_moves && !other.cause.moved)) continue;
    for (const auto& [frame, points] : other.leaves) leaves[frame] += points;
    if (other.suspect->reshuffled) reshuffled[other.suspect->frame] = other.cause.points;
  }
  const double whole = finding.cause.points;
  return cancelled(finding.leaves, leaves, whole) +
         (finding.suspect->one_sided ? cancelled(finding.callers, reshuffled, whole) : 0);
}

void mark_moves(std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    finding.cause.moved = finding.suspect->reshuffled ||
                          moved_points(finding, findings, false) / finding.cause.points >= kMostlyMoved;
  }
  for (Finding& finding : findings) {
    if (!finding.cause.moved) finding.cause.points -= moved_points(finding, findings, true);
  }
}

// Along a path that moved, a new function and a gone one of like cost are one function under two names.
// What is left of such a pair is the difference between them, if that is more than noise.
void cancel_renames(std::span<Finding> findings) {
  const auto size = [](const Finding& finding) { return std::abs(finding.cause.points); };
  std::ranges::stable_sort(findings, std::greater(), size);
  for (auto larger = findings.begin(); larger != findings.end(); ++larger) {
    const auto partner = std::find_if(larger + 1, findings.end(), [&](const Finding& other) {
      return other.suspect->one_sided && other.cause.points * larger->cause.points < 0;
    });
    if (!larger->suspect->one_sided || partner == findings.end() || size(*partner) < size(*larger) / 2)
      continue;
    larger->cause.points += std::exchange(partner->cause.points, 0);
    if (size(*larger) <= std::hypot(larger->suspect->margin, partner->suspect->margin))
      larger->cause.points = 0;
  }
}

}  // namespace

std::vector<Cause> find_causes(const Profile& merged, const RunRows& rows, const Series& points_per_weight,
                               const std::vector<Suspect>& suspects) {
  std::vector<Finding> findings;
  Ledger first(merged, rows, points_per_weight, suspects);
  explain(first, false, findings);
  mark_moves(findings);

  // Code that moved may also have changed on the way, which shows in its self cost.
  const auto hides_changes = [](const Finding& finding) {
    return finding.cause.moved && finding.leaves.size() > 1;
  };
  if (std::ranges::any_of(findings, hides_changes)) {
    Ledger second(merged, rows, points_per_weight, suspects);
    for (const Finding& finding : findings) {
      if (!hides_changes(finding)) second.take(*finding.suspect);
    }
    const std::size_t known = findings.size();
    explain(second, true, findings);
    cancel_renames(std::span(findings).subspan(known));
  }

  std::vector<Cause> causes;
  causes.reserve(findings.size());
  for (Finding& finding : findings) {
    finding.cause.moved = finding.cause.moved || finding.suspect->reshuffled;
    if (finding.cause.points != 0) causes.push_back(std::move(finding.cause));
  }
  std::ranges::stable_sort(
      causes, {}, [](const Cause& cause) { return std::pair(cause.moved, -std::abs(cause.points)); });
  return causes;
}

}  // namespace flamewright
