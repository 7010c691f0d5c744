#include "analyzer/diff/renames.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/call_graph.hpp"

namespace flamewright {
namespace {

// Without other evidence, shares must agree within this factor: twice what runs are assumed to vary by.
constexpr double kSameCostFactor = 1.17;
// And be this large, since functions of a few samples are absent from a side by chance.
constexpr double kLeastRenamedShare = 0.005;
constexpr double kLeastRenamedSamples = 20;
// The largest functions of each side that are tried against each other.
constexpr std::size_t kMostRenameCandidates = 2'000;

// The evidence for a pair, weakest first.
enum class Likeness : std::uint8_t { none, cost, callees, name, machine_code };

struct OneSided {
  FrameId function{};
  double share = 0;
  double samples = 0;  // infinite when unknown
  std::string own_name;
  std::string_view digest;
};

// "fmt::v12::detail::write<char>" -> "write"
std::string unqualified(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '<' || letter == '(') ++depth;
    if (depth == 0) plain += letter;
    if ((letter == '>' || letter == ')') && depth > 0) --depth;
  }
  const std::size_t scope = plain.find_last_of(":./");
  return scope == std::string::npos ? plain : plain.substr(scope + 1);
}

std::vector<OneSided> one_sided_functions(const CostMatrix& matrix, Side side) {
  const Runs& runs = matrix.runs;
  const double sampled = runs.sum(runs.each(&Run::sampled), side);
  double samples = 0;
  for (const Run& run : runs.of(side))
    samples += run.samples ? static_cast<double>(*run.samples) : kUnbounded;
  std::vector<OneSided> found;
  for (std::size_t index = 0; index < matrix.functions.size(); ++index) {
    const auto function = static_cast<FrameId>(index);
    // Nothing is renamed in the kernel, or in a binary that both sides ran.
    if (matrix.presence(function) != (side == Side::base ? Presence::removed : Presence::added) ||
        matrix.names.kind(function) != FrameKind::user || matrix.origins.in_common_binary(function))
      continue;
    const double share = runs.sum(matrix.total_of(function), side) / sampled;
    found.push_back({function, share, share * samples});
  }
  std::ranges::stable_sort(found, std::greater(), &OneSided::share);
  found.resize(std::min(found.size(), kMostRenameCandidates));
  for (OneSided& each : found) {
    const std::string_view name = matrix.merged().function_name(each.function);
    each.own_name = unqualified(name);
    each.digest = matrix.origins.digest(side, name);
  }
  return found;
}

class RenameFinder {
 public:
  explicit RenameFinder(const CostMatrix& matrix) : matrix_(matrix), graph_(matrix, matrix.rows) {}

  // Callers are paired before their callees, and the stronger evidence before the weaker.
  absl::flat_hash_map<FrameId, FrameId> pair_up(const std::vector<OneSided>& gone,
                                                std::vector<OneSided> added) && {
    absl::flat_hash_map<FrameId, const OneSided*> by_function;
    for (const OneSided& each : gone) by_function[each.function] = &each;
    for (const Likeness least : {Likeness::name, Likeness::cost}) {
      for (const FrameId function : graph_.functions()) {
        const auto before = by_function.find(function);
        if (before != by_function.end() && !renames_.contains(function))
          pair_one(*before->second, added, least);
      }
    }
    return std::move(renames_);
  }

 private:
  void pair_one(const OneSided& before, std::vector<OneSided>& added, Likeness least) {
    const auto rank = [&](const OneSided& after) {
      return std::pair(likeness(before, after), -std::abs(std::log(after.share / before.share)));
    };
    const auto best = std::ranges::max_element(added, {}, rank);
    if (best == added.end() || rank(*best).first < least) return;
    renames_[before.function] = best->function;
    added.erase(best);
  }

  // How many of the base's functions are among the head's, under either name.
  std::ptrdiff_t in_common(const std::vector<FrameId>& of_base, const std::vector<FrameId>& of_head) const {
    return std::ranges::count_if(of_base, [&](FrameId function) {
      const auto renamed = renames_.find(function);
      return std::ranges::find(of_head, renamed == renames_.end() ? function : renamed->second) !=
             of_head.end();
    });
  }

  // Interrupts and page faults are found below any function.
  std::vector<FrameId> user_callees(FrameId function) const {
    std::vector<FrameId> callees = graph_.callees(function);
    std::erase_if(callees, [&](FrameId callee) { return matrix_.names.kind(callee) == FrameKind::kernel; });
    return callees;
  }

  Likeness likeness(const OneSided& before, const OneSided& after) const {
    const Profile& merged = matrix_.merged();
    if (merged.frame(before.function).module != merged.frame(after.function).module ||
        in_common(graph_.callers(before.function), graph_.callers(after.function)) == 0)
      return Likeness::none;
    if (!before.digest.empty() && before.digest == after.digest) return Likeness::machine_code;
    if (!before.own_name.empty() && before.own_name == after.own_name) return Likeness::name;
    if (std::min(before.share, after.share) < kLeastRenamedShare ||
        std::min(before.samples, after.samples) < kLeastRenamedSamples)
      return Likeness::none;
    const std::vector<FrameId> called_before = user_callees(before.function);
    const std::vector<FrameId> called_after = user_callees(after.function);
    const std::ptrdiff_t same_callees = in_common(called_before, called_after);
    if (same_callees > 1 && 2 * same_callees > std::max(std::ssize(called_before), std::ssize(called_after)))
      return Likeness::callees;
    const double sampling_error = std::sqrt(1 / before.samples + 1 / after.samples);
    const bool same_cost =
        std::abs(std::log(after.share / before.share)) <= std::log(kSameCostFactor) + sampling_error;
    return same_cost ? Likeness::cost : Likeness::none;
  }

  const CostMatrix& matrix_;
  CallGraph graph_;
  absl::flat_hash_map<FrameId, FrameId> renames_;
};

}  // namespace

absl::flat_hash_map<FrameId, FrameId> find_renames(const CostMatrix& matrix) {
  const std::vector<OneSided> gone = one_sided_functions(matrix, Side::base);
  if (gone.empty()) return {};
  std::vector<OneSided> added = one_sided_functions(matrix, Side::head);
  if (added.empty()) return {};
  return RenameFinder(matrix).pair_up(gone, std::move(added));
}

}  // namespace flamewright
