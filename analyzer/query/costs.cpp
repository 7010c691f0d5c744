#include "analyzer/query/costs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"

namespace flamewright {
namespace {

std::vector<Neighbour> heaviest_first(const CostTally& tally, std::size_t functions) {
  std::vector<Neighbour> ranked;
  for (std::size_t index = 0; index < functions; ++index) {
    if (tally[index].total != 0) ranked.push_back({static_cast<FunctionId>(index), tally[index].total});
  }
  std::ranges::stable_sort(ranked, std::greater(), &Neighbour::weight);
  return ranked;
}

}  // namespace

std::vector<Cost> function_costs(const WeightedStacks& stacks, const FunctionTable& functions) {
  const Profile& profile = stacks.profile();
  const auto function_at = [&](StackId stack) {
    return index_of(functions.of(profile.stacks().frame(stack)));
  };
  CostTally totals;
  stacks.walk([&](StackId stack) { totals.enter(function_at(stack), stacks.total(stack)); },
              [&](StackId stack) { totals.leave(function_at(stack)); });

  std::vector<Cost> costs(functions.size());
  for (std::size_t index = 0; index < costs.size(); ++index) costs[index] = totals[index];
  const auto values = profile.row_values(stacks.metric());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    if (stack != StackId::root) costs[function_at(stack)].self += values[row];
  }
  return costs;
}

FunctionId choose_function(const std::string& name, const FunctionTable& functions,
                           std::span<const Cost> costs, bool by_total) {
  const auto costliest = [&](const auto& matches) {
    std::optional<std::size_t> best;
    for (std::size_t index = 0; index < costs.size(); ++index) {
      const Function& function = functions.all()[index];
      if ((is_code(function.kind) ? costs[index].total : costs[index].self) > 0 && matches(function.name) &&
          (!best || rank_of(costs[index], by_total) > rank_of(costs[*best], by_total)))
        best = index;
    }
    return best;
  };
  auto found = costliest([&](std::string_view each) { return each == name; });
  if (!found)
    found = costliest([pattern = Pattern(name)](std::string_view each) { return pattern.matches(each); });
  if (found) return static_cast<FunctionId>(*found);
  throw Error({}, fmt::format("no function matches '{}'", name),
              fmt::format("{} lists them all.", Setting::all_rows));
}

Unsymbolized unsymbolized_for(const Profile& profile, std::string_view name) {
  const bool is_placeholder = std::ranges::any_of(profile.frames(), [&](const Frame& frame) {
    return frame.unsymbolized && profile.string(frame.function) == name;
  });
  return is_placeholder ? Unsymbolized::merged : Unsymbolized::apart;
}

Neighbours neighbours_of(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions) {
  const StackTree& tree = stacks.profile().stacks();
  CostTally callers;
  CostTally callees;
  const auto on_call = [&](StackId stack, const auto& count) {
    if (tree.parent(stack) == StackId::root) return;
    const FunctionId caller = functions.of(tree.frame(tree.parent(stack)));
    const FunctionId callee = functions.of(tree.frame(stack));
    if (callee == function) count(callers, caller);
    if (caller == function) count(callees, callee);
  };
  stacks.walk(
      [&](StackId stack) {
        on_call(stack, [&](CostTally& tally, FunctionId other) {
          tally.enter(index_of(other), stacks.total(stack));
        });
      },
      [&](StackId stack) {
        on_call(stack, [](CostTally& tally, FunctionId other) { tally.leave(index_of(other)); });
      });
  return {heaviest_first(callers, functions.size()), heaviest_first(callees, functions.size())};
}

std::vector<bool> matching_functions(const FunctionTable& functions, const Pattern& pattern) {
  std::vector<bool> matches;
  matches.reserve(functions.size());
  for (const Function& function : functions.all()) matches.push_back(pattern.matches(function.name));
  return matches;
}

std::int64_t weight_holding(const std::vector<bool>& chosen, const WeightedStacks& stacks,
                            const FunctionTable& functions) {
  const StackTree& tree = stacks.profile().stacks();
  std::vector<std::uint8_t> frame_chosen(stacks.profile().frames().size());
  for (std::size_t frame = 0; frame < frame_chosen.size(); ++frame) {
    frame_chosen[frame] = chosen[index_of(functions.of(static_cast<FrameId>(frame)))] ? 1 : 0;
  }
  std::vector<std::uint8_t> holds(tree.size());
  std::int64_t weight = 0;
  for (std::size_t node = 1; node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    const std::uint8_t inherited = holds[index_of(tree.parent(stack))];
    holds[node] = inherited | frame_chosen[index_of(tree.frame(stack))];
    if (holds[node] != inherited) weight += stacks.total(stack);
  }
  return weight;
}

double share_of(std::int64_t part, std::int64_t total) {
  return total == 0 ? 0 : static_cast<double>(part) / static_cast<double>(total);
}

}  // namespace flamewright
