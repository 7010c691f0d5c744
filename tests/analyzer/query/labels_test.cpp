#include "analyzer/query/labels.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>

#include "analyzer/model/merger.hpp"
#include "analyzer/query/filter.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

using ::testing::ElementsAre;

// Each row weighs a power of two, so that a total tells which were kept.
Profile labelled_profile() {
  ProfileBuilder builder;
  builder.add_metric({.name = "samples", .unit = "count"});
  const auto add = [&](std::int64_t weight, const char* name, std::int32_t pid, std::int32_t tid,
                       const char* route, std::int64_t size) {
    const ThreadId thread = builder.thread(
        {builder.string(name), builder.string(pid == 10 ? "web" : "db"), builder.string("/a"), pid, tid});
    LabelSet labels;
    if (route != nullptr) labels.push_back({builder.string("route"), builder.string(route)});
    if (size != 0) labels.push_back({.key = builder.string("size"), .number = size});
    builder.add_row(builder.stack(StackId::root, builder.frame("main")), thread, std::array{weight},
                    std::nullopt, builder.labels(labels));
  };
  add(1, "worker", 10, 11, "/a", 64);
  add(2, "worker", 10, 11, "/a+b", 0);
  add(4, "worker", 10, 12, "/b", 64);
  add(8, "flusher", 20, 21, nullptr, 0);
  return std::move(builder).build();
}

std::int64_t kept_by(const Filter& filter, const Profile& profile = labelled_profile()) {
  return apply_filter(profile, filter, RowDetail::summed).total(MetricId{0});
}

std::vector<std::string> grouped(const SampleGrouping& grouping) {
  std::vector<std::string> rows;
  for (const SampleGroup& group : group_samples(labelled_profile(), grouping))
    rows.push_back(fmt::format("{} {}/{} {}", group.name, group.pid, group.tid, group.weight));
  return rows;
}

}  // namespace

TEST(Labels, ValuesOfOneKeyAreAlternativesAndKeysMustAllHold) {
  EXPECT_EQ(kept_by({.labels = {"route=/a"}}), 1);
  EXPECT_EQ(kept_by({.labels = {"route=/a+b"}}), 2);
  EXPECT_EQ(kept_by({.labels = {"route=/a.*"}}), 3);
  EXPECT_EQ(kept_by({.labels = {"route=/a", "route=/b"}}), 5);
  EXPECT_EQ(kept_by({.labels = {"route", "size=64", "tid=12"}}), 4);
  EXPECT_EQ(kept_by({.excluded_labels = {"size", "process=db"}}), 2);
  EXPECT_THAT(test::error_from([] { kept_by({.labels = {"path=/a"}}); }),
              testing::HasSubstr("cgroup, pid, process, route, size, thread, tid"));
}

TEST(Labels, ThreadsAndProcessesCanBeExcluded) {
  EXPECT_EQ(kept_by({.excluded_threads = {"^work"}}), 8);
  EXPECT_EQ(kept_by({.processes = {"web"}, .excluded_threads = {"11"}}), 4);
  EXPECT_EQ(kept_by({.excluded_processes = {"20"}}), 7);
}

TEST(Labels, ThoseOfAProfileStayWithItsSamplesInASum) {
  ProfileMerger merger(RowDetail::summed);
  merger.add(test::profile_of({{"a", 1}}, {.labels = {{"zone", "east"}, {"service", "api"}}}));
  merger.add(test::profile_of({{"a", 2}}, {.labels = {{"zone", "west"}, {"service", "api"}}}));
  const Profile sum = std::move(merger).build();
  EXPECT_EQ(kept_by({.labels = {"zone=west"}}, sum), 2);
  EXPECT_EQ(kept_by({.labels = {"service=api"}}, sum), 3);
}

TEST(Labels, EachSampleIsInOneGroup) {
  EXPECT_THAT(grouped({SampleGrouping::By::thread}),
              ElementsAre("flusher 20/21 8", "worker 10/12 4", "worker 10/11 3"));
  EXPECT_THAT(grouped({SampleGrouping::By::process}), ElementsAre("db 20/0 8", "web 10/0 7"));
  EXPECT_THAT(grouped({.key = "cgroup"}), ElementsAre("/a 0/0 15"));
  EXPECT_THAT(grouped({.key = "size"}), ElementsAre(" 0/0 10", "64 0/0 5"));
  EXPECT_THAT(grouped({}), ElementsAre(" 0/0 8", "route=/b, size=64 0/0 4", "route=/a+b 0/0 2",
                                       "route=/a, size=64 0/0 1"));
}

}  // namespace flamewright
