#include "analyzer/query/costs.hpp"

#include <gtest/gtest.h>

#include "tests/support/profiles.hpp"

namespace flamewright {

class Costs : public testing::Test {
 protected:
  FunctionId id(std::string_view name) const { return functions.find(name, FrameKind::user).value(); }

  test::Weights named(const std::vector<Neighbour>& neighbours) const {
    test::Weights weights;
    for (const auto& [function, weight] : neighbours) weights[std::string(functions[function].name)] = weight;
    return weights;
  }

  Profile profile = test::profile_of({{"main;f;g;f;g", 1}, {"main;f;f", 2}, {"main;g", 4}, {"main", 8}});
  WeightedStacks stacks{profile};
  FunctionTable functions{profile};
};

TEST_F(Costs, RecursionCountsOnce) {
  const std::vector<Cost> costs = function_costs(stacks, functions);
  EXPECT_EQ(costs[index_of(id("f"))], (Cost{2, 3}));
  EXPECT_EQ(costs[index_of(id("g"))], (Cost{5, 5}));
  EXPECT_EQ(costs[index_of(id("main"))], (Cost{8, 15}));
}

TEST_F(Costs, EachCallCountsOnceInASample) {
  const Neighbours neighbours = neighbours_of(id("f"), stacks, functions);
  EXPECT_EQ(named(neighbours.callers), (test::Weights{{"main", 3}, {"f", 2}, {"g", 1}}));
  EXPECT_EQ(named(neighbours.callees), (test::Weights{{"f", 2}, {"g", 1}}));
}

TEST_F(Costs, NestedMatchesCountOnce) {
  EXPECT_EQ(weight_holding(matching_functions(functions, Pattern("^[fg]$")), stacks, functions), 7);
}

}  // namespace flamewright
