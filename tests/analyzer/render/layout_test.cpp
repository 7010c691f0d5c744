#include "analyzer/render/layout.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>

#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

struct LaidOutTree {
  explicit LaidOutTree(const test::Weights& weights) : profile(test::profile_of(weights)) {}

  // "name depth x width" for each box.
  std::vector<std::string> describe(const std::vector<Box>& boxes) const {
    std::vector<std::string> lines;
    for (const Box& box : boxes) {
      const std::string_view name = box.depth == 0 ? "all" : tree.function(box.node_id()).name;
      lines.push_back(fmt::format("{} {} {} {}", name, box.depth, box.x, box.width));
    }
    return lines;
  }

  Profile profile;
  WeightedStacks stacks{profile};
  FunctionTable functions{profile};
  CallTree tree{stacks, functions};
};

using Lines = std::vector<std::string>;

test::Weights small_tree() { return {{"m", 1}, {"m;a", 1}, {"m;b", 2}, {"m;b;c", 4}, {"z", 2}}; }

TEST(Layout, PlacesCalleesByNameAndDepthFirst) {
  LaidOutTree laid(small_tree());
  EXPECT_EQ(laid.describe(lay_out(laid.tree)),
            (Lines{"all 0 0 10", "m 1 0 8", "a 2 0 1", "b 2 1 6", "c 3 1 4", "z 1 8 2"}));
}

TEST(Layout, LeavesTheGapOfWhatIsTooNarrowAndStopsAtADepth) {
  LaidOutTree laid(small_tree());
  EXPECT_EQ(laid.describe(lay_out(laid.tree, NodeId::root, {.least_share = 0.2, .greatest_depth = 2})),
            (Lines{"all 0 0 10", "m 1 0 8", "b 2 1 6", "z 1 8 2"}));
}

TEST(Layout, CanPutSelfWeightFirst) {
  LaidOutTree laid(small_tree());
  EXPECT_EQ(laid.describe(lay_out(laid.tree, NodeId::root, {.self_first = true})),
            (Lines{"all 0 0 10", "m 1 0 8", "a 2 1 1", "b 2 2 6", "c 3 4 4", "z 1 8 2"}));
}

TEST(Layout, GivesTheZoomedNodeAndItsCallersTheFullWidth) {
  LaidOutTree laid(small_tree());
  const std::vector<Box> whole = lay_out(laid.tree);
  const std::vector<Box> zoomed = lay_out(laid.tree, whole.at(3).node_id());
  EXPECT_EQ(laid.describe(zoomed), (Lines{"all 0 0 6", "m 1 0 6", "b 2 0 6", "c 3 0 4"}));
  EXPECT_EQ(count_rows(zoomed), 4);
}

TEST(Layout, AsksOnlyForTheChildrenOfWhatItShows) {
  // A binary tree without end.
  int asked = 0;
  const auto halves = [&](std::uint32_t node, const auto& visit) {
    ++asked;
    const std::int64_t half = std::int64_t{1} << (40 - std::bit_width(node));
    visit(2 * node, half);
    visit(2 * node + 1, half);
  };
  const auto boxes = lay_out(std::array{1U}, std::int64_t{1} << 40, {.least_share = 1.0 / 1024}, halves);
  EXPECT_EQ(boxes.size(), 2047);
  EXPECT_EQ(asked, 2047);
}

TEST(Layout, KeepsEachBoxOnItsParentAndClearOfItsNeighbours) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    LaidOutTree laid(test::random_weights(seed, 60));
    std::vector<Box> latest;
    for (const Box& box : lay_out(laid.tree, NodeId::root, {.self_first = seed % 2 == 0})) {
      ASSERT_EQ(box.width, laid.tree[box.node_id()].total);
      if (box.depth > 0) {
        const Box& parent = latest.at(box.depth - 1);
        ASSERT_EQ(laid.tree[box.node_id()].parent, parent.node_id());
        ASSERT_TRUE(parent.x <= box.x && box.x + box.width <= parent.x + parent.width) << seed;
      }
      latest.resize(std::max<std::size_t>(latest.size(), box.depth + 1));
      ASSERT_GE(box.x, latest[box.depth].x + latest[box.depth].width) << seed;
      latest[box.depth] = box;
    }
  }
}

}  // namespace
}  // namespace flamewright
