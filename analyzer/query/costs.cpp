#include "analyzer/query/costs.hpp"

#include <algorithm>

namespace flamewright {
namespace {

// Adds up weights by function during a walk, counting only the outermost of nested occurrences.
class OutermostTally {
 public:
  explicit OutermostTally(std::size_t functions) : weights_(functions), depths_(functions) {}

  void enter(FunctionId function, std::int64_t weight) {
    if (depths_[index_of(function)]++ == 0) weights_[index_of(function)] += weight;
  }
  void leave(FunctionId function) { --depths_[index_of(function)]; }

  std::int64_t weight(std::size_t function) const { return weights_[function]; }

  std::vector<Neighbour> heaviest_first() const {
    std::vector<Neighbour> ranked;
    for (std::size_t index = 0; index < weights_.size(); ++index) {
      if (weights_[index] != 0) ranked.push_back({static_cast<FunctionId>(index), weights_[index]});
    }
    std::ranges::stable_sort(ranked, std::greater(), &Neighbour::weight);
    return ranked;
  }

 private:
  std::vector<std::int64_t> weights_;
  std::vector<std::uint32_t> depths_;
};

}  // namespace

std::vector<Cost> function_costs(const WeightedStacks& stacks, const FunctionTable& functions) {
  const Profile& profile = stacks.profile();
  const auto function_at = [&](StackId stack) { return functions.of(profile.stacks().frame(stack)); };
  OutermostTally totals(functions.size());
  stacks.walk([&](StackId stack) { totals.enter(function_at(stack), stacks.total(stack)); },
              [&](StackId stack) { totals.leave(function_at(stack)); });

  std::vector<Cost> costs(functions.size());
  for (std::size_t index = 0; index < costs.size(); ++index) costs[index].total = totals.weight(index);
  const auto values = profile.row_values(stacks.metric());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const StackId stack = profile.row_stacks()[row];
    if (stack != StackId::root) costs[index_of(function_at(stack))].self += values[row];
  }
  return costs;
}

Neighbours neighbours_of(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions) {
  const StackTree& tree = stacks.profile().stacks();
  OutermostTally callers(functions.size());
  OutermostTally callees(functions.size());
  const auto on_call = [&](StackId stack, const auto& count) {
    if (tree.parent(stack) == StackId::root) return;
    const FunctionId caller = functions.of(tree.frame(tree.parent(stack)));
    const FunctionId callee = functions.of(tree.frame(stack));
    if (callee == function) count(callers, caller);
    if (caller == function) count(callees, callee);
  };
  stacks.walk(
      [&](StackId stack) {
        on_call(stack,
                [&](OutermostTally& tally, FunctionId other) { tally.enter(other, stacks.total(stack)); });
      },
      [&](StackId stack) {
        on_call(stack, [](OutermostTally& tally, FunctionId other) { tally.leave(other); });
      });
  return {callers.heaviest_first(), callees.heaviest_first()};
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

double share_of(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace flamewright
