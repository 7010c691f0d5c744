#include "analyzer/query/timeline.hpp"

#include <gmock/gmock.h>

#include <array>

#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr std::int64_t kMilli = 1'000'000;

struct TimedRow {
  int tid;
  bool waiting;
  std::int64_t time;
  std::int64_t length;
};

Profile wall_profile(const std::vector<TimedRow>& rows, std::int64_t duration) {
  ProfileBuilder builder(RowDetail::per_sample);
  builder.add_metric({.name = "wall", .unit = "nanoseconds"});
  builder.metadata().duration = duration;
  for (const TimedRow& row : rows) {
    const ThreadId thread = builder.thread({.name = builder.string("t"), .tid = row.tid});
    StackId stack = builder.thread_root(thread);
    if (row.waiting) stack = builder.stack(stack, builder.frame(kOffCpuMarker, FrameKind::marker));
    builder.add_row(builder.stack(stack, builder.frame("f")), thread, std::array{row.length}, row.time);
  }
  return std::move(builder).build();
}

TEST(Tracks, RunningEndsAtItsSampleAndAWaitStartsAtIts) {
  const Profile profile =
      wall_profile({{1, false, 15 * kMilli, 15 * kMilli}, {1, true, 15 * kMilli, 20 * kMilli}}, 0);
  EXPECT_EQ(time_span(profile), (TimeRange{0, 35 * kMilli}));
  const std::vector<Track> tracks = thread_tracks(profile, {0, 40 * kMilli}, 4, 10);
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_THAT(tracks[0].running, Pointwise(FloatNear(1e-5), {1.0, 0.5, 0.0, 0.0}));
  EXPECT_THAT(tracks[0].waiting, Pointwise(FloatNear(1e-5), {0.0, 0.5, 1.0, 0.5}));
}

TEST(Tracks, BusiestComeFirstAndTheLastSumsTheRest) {
  const Profile profile = wall_profile({{1, true, 0, 90}, {2, false, 50, 20}, {3, false, 50, 30}}, 100);
  const std::vector<Track> tracks = thread_tracks(profile, time_span(profile), 1, 2);
  ASSERT_EQ(tracks.size(), 2);
  EXPECT_EQ(profile.thread(tracks[0].thread).tid, 3);
  EXPECT_EQ(tracks[1].thread_count, 2);
  EXPECT_THAT(tracks[1].running, ElementsAre(FloatNear(0.2, 1e-5)));
  EXPECT_THAT(tracks[1].waiting, ElementsAre(FloatNear(0.9, 1e-5)));
}

TEST(HeatMap, LinesUpWhatRecursEachSecondAndLeavesOutWaits) {
  const Profile profile =
      wall_profile({{1, false, 510 * kMilli, 7}, {1, false, 3510 * kMilli, 9}, {1, true, 100 * kMilli, 1000}},
                   4000 * kMilli);
  const HeatMap map = heat_map(profile);
  std::vector<std::int64_t> expected(4 * HeatMap::kRows);
  expected[25] = 7;
  expected[3 * HeatMap::kRows + 25] = 9;
  EXPECT_EQ(map.weights, expected);
  EXPECT_EQ(map.range_of(3 * HeatMap::kRows + 25), (TimeRange{3500 * kMilli, 3520 * kMilli}));
}

TEST(HeatMap, StaysSmallWhateverTheTimes) {
  const std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const Profile profile =
      wall_profile({{1, false, -most, 1}, {1, false, most, 2}, {1, true, most, most - 3}}, most);
  EXPECT_LE(heat_map(profile).columns(), 600);
  EXPECT_EQ(heat_map(profile).heaviest, 2);
  EXPECT_EQ(thread_tracks(profile, time_span(profile), 10, 10).size(), 1);
}

TEST(TimeFilter, CountsThePartOfAWaitThatIsInside) {
  const Profile profile =
      wall_profile({{1, true, 0, 100}, {1, true, 55, 100}, {1, true, 60, 5}, {1, false, 59, 3}}, 200);
  const Profile part = apply_filter(profile, {.time = TimeRange{40, 60}}, RowDetail::per_sample);
  EXPECT_EQ(test::weights_of(part), (test::Weights{{"t;[off-cpu];f", 25}, {"t;f", 3}}));
  EXPECT_THAT(std::vector(part.row_times().begin(), part.row_times().end()), ElementsAre(0, 15, 19));
}

}  // namespace
}  // namespace flamewright
