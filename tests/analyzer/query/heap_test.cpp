#include "analyzer/query/heap.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analyzer/model/builder.hpp"

namespace flamewright {
namespace {

TEST(LiveBytes, StartFromWhatWasLiveBeforeAndDropAtAnExit) {
  ProfileBuilder builder(RowDetail::per_sample);
  for (const std::string_view name : {kAllocSpaceMetric, kFreedSpaceMetric, kInuseSpaceMetric,
                                      kPeakSpaceMetric, kAllocObjectsMetric, kShortLivedMetric})
    builder.add_metric({.name = std::string(name)});
  const auto add = [&](std::int64_t time, std::array<std::int64_t, 3> allocated_freed_live) {
    builder.add_row(StackId::root, ThreadId::none, allocated_freed_live, time);
  };
  add(15, {50, 0, 0});
  add(25, {0, 20, 0});
  add(45, {0, 30, 30});  // a process exits
  add(60, {0, 0, 100});
  const Profile profile = std::move(builder).build();
  EXPECT_THAT(live_bytes(profile, *HeapMetrics::of(profile), {0, 60}, 6),
              testing::ElementsAre(100, 150, 150, 130, 130, 100));
}

}  // namespace
}  // namespace flamewright
