#include "analyzer/query/call_tree.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

// The self weight at each path of a fully grown tree.
test::Weights flatten(const Profile& profile, Direction direction) {
  const WeightedStacks stacks(profile);
  const FunctionTable functions(profile);
  CallTree tree(stacks, functions, direction);
  test::Weights weights;
  for (std::vector pending{NodeId::root}; !pending.empty();) {
    const NodeId node = pending.back();
    pending.pop_back();
    const CallTree::Children children = tree.children(node);
    for (std::size_t position = 0; position < children.count; ++position) {
      EXPECT_EQ(tree.child(node, tree[children[position]].function), children[position]);
      pending.push_back(children[position]);
    }
    std::vector<std::string> names;
    for (const NodeId step : tree.path_to(node)) {
      names.push_back(std::string(tree.function(step).name).append(kind_suffix(tree.function(step).kind)));
    }
    if (const std::int64_t self = tree.self(node)) weights[absl::StrJoin(names, ";")] += self;
  }
  return weights;
}

}  // namespace

TEST(CallTree, HoldsEveryStackInEitherDirection) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const test::Weights weights = test::random_weights(seed, 60);
    test::Weights reversed;
    for (const auto& [path, weight] : weights) {
      const std::vector<std::string> names = absl::StrSplit(path, ';');
      reversed[absl::StrJoin(names.rbegin(), names.rend(), ";")] = weight;
    }
    const Profile profile = test::profile_of(weights);
    EXPECT_EQ(flatten(profile, Direction::top_down), weights);
    EXPECT_EQ(flatten(profile, Direction::bottom_up), reversed);
  }
}

TEST(CallTree, MergesInlinedCallsButNotKernelNamesakes) {
  const Profile profile = test::profile_of({{"a;read;x", 1}, {"a;read_[i];x", 2}, {"a;read_[k]", 4}});
  EXPECT_EQ(flatten(profile, Direction::top_down), (test::Weights{{"a;read;x", 3}, {"a;read_[k]", 4}}));
}

}  // namespace flamewright
