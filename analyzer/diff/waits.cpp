#include "analyzer/diff/waits.hpp"

#include <algorithm>
#include <map>

#include "analyzer/diff/call_path.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostWaits = 5;
// Of the largest growth.
constexpr double kLeastWaitPart = 0.1;

struct WaitSite {
  std::array<double, 2> nanos{};                   // by Side, in one run
  std::vector<std::pair<double, StackId>> stacks;  // the growth at each
  double growth() const { return nanos[1] - nanos[0]; }
};

// The program's innermost function on a stack, and its call from there. Without one, the innermost user code.
std::pair<StackId, StackId> blocking_call(const CostMatrix& matrix, StackId leaf) {
  const StackTree& tree = matrix.merged().stacks();
  std::optional<StackId> user_code;
  for (StackId stack = leaf, call = leaf; stack != StackId::root;
       call = std::exchange(stack, tree.parent(stack))) {
    if (is_own_code(matrix.merged(), tree.frame(stack))) return {stack, call};
    if (!user_code && matrix.names.kind(tree.frame(stack)) != FrameKind::kernel) user_code = stack;
  }
  return {user_code.value_or(leaf), user_code.value_or(leaf)};
}

}  // namespace

std::vector<Wait> find_longer_waits(const CostMatrix& matrix) {
  std::map<FrameId, WaitSite> sites;
  for (const RunRow& row : matrix.rows) {
    if (row.stack == StackId::root) continue;
    const Side side = matrix.runs.side_of(row.run);
    const auto [waiter, call] = blocking_call(matrix, row.stack);
    const double nanos = row.weight / static_cast<double>(matrix.runs.of(side).size());
    WaitSite& site = sites[matrix.merged().stacks().frame(waiter)];
    site.nanos[index_of(side)] += nanos;
    site.stacks.emplace_back(side == Side::head ? nanos : -nanos, call);
  }
  std::vector<std::pair<FrameId, WaitSite>> ranked(sites.begin(), sites.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.growth(); });
  std::vector<Wait> waits;
  for (const auto& [function, site] : ranked) {
    if (waits.size() == kMostWaits ||
        site.growth() <= kLeastWaitPart * std::max(0.0, ranked[0].second.growth()))
      break;
    const std::vector<CallPath> paths = largest_paths(matrix, site.stacks);
    if (!paths.empty())
      waits.push_back(
          {std::string(matrix.merged().function_name(function)), paths[0], site.nanos[0], site.nanos[1]});
  }
  return waits;
}

}  // namespace flamewright
