#include "analyzer/model/merger.hpp"

#include <gmock/gmock.h>

#include <array>

#include "tests/support/environment.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

Profile one_row(Metric metric, std::int64_t value, std::int64_t start_time = 0) {
  ProfileBuilder builder(RowDetail::per_sample);
  builder.add_metric(std::move(metric));
  builder.metadata().start_time = start_time;
  builder.add_row(builder.stack(StackId::root, builder.frame("main")), ThreadId::none, std::array{value}, 7);
  return std::move(builder).build();
}

}  // namespace

TEST(Merger, ConservesEveryStacksWeight) {
  ProfileMerger merger(RowDetail::summed);
  test::Weights expected;
  for (unsigned seed = 0; seed < 10; ++seed) {
    const test::Weights weights = test::random_weights(seed, 50);
    for (const auto& [path, weight] : weights) expected[path] += weight;
    merger.add(test::profile_of(weights));
  }
  EXPECT_EQ(test::weights_of(std::move(merger).build()), expected);
}

TEST(Merger, AlignsDecimalsAndTimes) {
  ProfileMerger merger(RowDetail::per_sample);
  merger.add(one_row({"samples", "count", 1}, 15, 1000));
  merger.add(one_row({"samples", "count", 2}, 25, 2000));
  merger.add(one_row({"samples", "count", 0}, 1, 3000));
  const Profile merged = std::move(merger).build();
  EXPECT_EQ(format_value(merged.total(MetricId{0}), merged.metric(MetricId{0})), "2.75 samples");
  EXPECT_EQ(merged.row_times()[2], 2007);
}

TEST(Merger, KeepsTheLatestReadingOfAGaugeAndAddsTheRest) {
  const auto heap = [](std::string_view function, std::int64_t live, std::int64_t start_time) {
    ProfileBuilder builder;
    builder.add_metric({.name = "inuse_space", .unit = "bytes", .aggregation = Aggregation::gauge});
    builder.add_metric({.name = "alloc_space", .unit = "bytes"});
    builder.metadata().start_time = start_time;
    builder.add_row(builder.stack(StackId::root, builder.frame(function)), ThreadId::none,
                    std::array<std::int64_t, 2>{live, 100});
    return std::move(builder).build();
  };
  ProfileMerger merger(RowDetail::summed);
  merger.add(heap("first", 10, 1000));
  merger.add(heap("third", 30, 3000));
  merger.add(heap("second", 50, 2000));
  const Profile merged = std::move(merger).build();
  EXPECT_EQ(test::weights_of(merged), (test::Weights{{"third", 30}}));
  EXPECT_EQ(merged.total(MetricId{0}), 30);
  EXPECT_EQ(merged.total(MetricId{1}), 300);
  EXPECT_EQ(merged.metadata().notes.at(0).code, "latest-gauge");
}

TEST(Merger, RefusesToAddASumToAGauge) {
  ProfileMerger merger(RowDetail::summed);
  merger.add(one_row({.name = "live", .unit = "bytes", .aggregation = Aggregation::gauge}, 1));
  EXPECT_THAT(test::error_from([&] { merger.add(one_row({"live", "bytes"}, 1)); }),
              testing::HasSubstr("(bytes, a gauge)"));
}

TEST(Merger, RefusesToAddTimeToSamples) {
  ProfileMerger merger(RowDetail::summed);
  merger.add(one_row({"samples", "count"}, 1));
  EXPECT_THAT(test::error_from([&] { merger.add(one_row({"cpu", "nanoseconds"}, 1)); }),
              testing::HasSubstr("can't be added"));
}

TEST(Merger, TellsNotesOfOneCodeAndSubjectOnce) {
  ProfileMerger merger(RowDetail::summed);
  for (const std::int64_t samples : {1, 1200, 7}) {
    const Note lack{"lack", "Lacks " + std::to_string(samples) + ".", "a", samples};
    merger.add(test::profile_of({{"a", 1}}, {.notes = {lack, {"lack", "No counter.", "b"}}}));
  }
  EXPECT_THAT(
      std::move(merger).build().metadata().notes,
      testing::ElementsAre(Note{"lack", "In 3 of 3 profiles, of which the first says: Lacks 1.", "a", 1208},
                           Note{"lack", "No counter.", "b"}));
}

TEST(Merger, KeepsOnlyMetadataThatHoldsForAll) {
  ProfileMerger merger(RowDetail::summed);
  merger.add(test::profile_of({{"a", 1}}, {.host = "one", .kernel = "6.1", .duration = 5, .work_done = 9}));
  merger.add(test::profile_of({{"a", 1}}, {.host = "two", .kernel = "6.1", .duration = 6}));
  EXPECT_EQ(std::move(merger).build().metadata(), (Metadata{.kernel = "6.1", .duration = 11}));
}

}  // namespace flamewright
