#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "analyzer/formats/load.hpp"
#include "analyzer/formats/save.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright::test {
namespace {

std::string saved_as(const Profile& profile, std::string_view format) {
  StringSink sink;
  save_profile(profile, format, sink);
  return sink.text;
}

Profile loaded_from(std::string_view bytes, const ReadOptions& options = {}) {
  CollectingObserver observer;
  return load_bytes("test", bytes, options, observer).profile;
}

// Each row with all that is known of it, free of ids.
std::vector<std::string> spelled_rows(const Profile& profile) {
  std::vector<std::string> rows;
  std::vector<FrameId> frames;
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    const Thread& thread = profile.thread(profile.row_threads()[row]);
    std::string text = fmt::format("{} {}/{}/{}/{}/{}", profile.has_times() ? profile.row_times()[row] : -1,
                                   profile.string(thread.name), profile.string(thread.process),
                                   profile.string(thread.cgroup), thread.pid, thread.tid);
    profile.stacks().frames_of(profile.row_stacks()[row], frames);
    for (const FrameId id : frames) {
      const Frame& frame = profile.frame(id);
      const Module& module = profile.module(frame.module);
      text += fmt::format(";{}|{}|{}|{}|{}:{}", profile.string(frame.function), kind_name(frame.kind()),
                          profile.string(module.path), profile.string(module.build_id),
                          profile.string(frame.file), frame.line);
      const Location& location = profile.location(frame.location);
      text += fmt::format("|{}|{:x} in {:x}|{:x}-{:x}@{:x}", frame.type.inlined, location.address,
                          location.function_start, module.range.start, module.range.limit,
                          module.range.file_offset);
    }
    std::multiset<std::string> labels;
    for (const Label& label : profile.labels(profile.row_labels(row))) {
      labels.insert(fmt::format("{}={}{}{}", profile.string(label.key), profile.string(label.text),
                                label.number, profile.string(label.unit)));
    }
    text += fmt::format(" {{{}}}", fmt::join(labels, ","));
    for (std::size_t metric = 0; metric < profile.metrics().size(); ++metric) {
      text += fmt::format(" {}", profile.row_values(static_cast<MetricId>(metric))[row]);
    }
    rows.push_back(std::move(text));
  }
  std::ranges::sort(rows);
  return rows;
}

// Uses every part of the model, with awkward names.
Profile rich_profile(unsigned seed, RowDetail detail) {
  constexpr std::array kNames{"main", "a;b", "caf\xe9", "", "f_[k]", "two\nlines", "[unknown]"};
  constexpr std::array kModules{"", "/usr/lib/libc.so.6", "[kernel.kallsyms]", "/tmp/perf-1.map"};
  std::mt19937 random(seed);
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  ProfileBuilder builder(detail);
  builder.add_metric({"samples", "count", 0, MetricId{0}});
  builder.set_default_metric(builder.add_metric({"cpu", "nanoseconds", 0, MetricId{0}}));
  builder.add_metric({"energy", "joules", 3});
  builder.metadata() = {.command = "a=b \xff",
                        .host = "h",
                        .kernel = "6.1",
                        .cpu_model = "m",
                        .commit = "c",
                        .event = "cpu-clock",
                        .mode = "cpu",
                        .frequency_hz = 997,
                        .start_time = 5,
                        .duration = 7,
                        .work_done = 9,
                        .work_unit = "request",
                        .counters = SampleCounters{8, 0, 2, 1},
                        .labels = {{"k=%3D", "v=w"}, {"empty", ""}},
                        .notes = {{"one", "One.", "a b\nc", 3}, {"two", "Two."}, {"two", "Three."}}};
  for (int row = 0; row < 200; ++row) {
    const auto id = static_cast<std::int32_t>(random() % 3);
    const ThreadId thread = builder.thread({builder.string(pick(std::array{"", "worker 1"})),
                                            builder.string(id == 1 ? "app" : ""),
                                            builder.string(id == 2 ? "/a.slice" : ""), id, id * 2});
    StackId stack = random() % 8 == 0 ? StackId::root : builder.thread_root(thread);
    for (auto depth = random() % 5; depth > 0; --depth) {
      FrameType type = FrameType::of(static_cast<FrameKind>(random() % 7));
      type.inlined = type.inlined || (type.role == FrameRole::code && random() % 3 == 0);
      const AddressRange range = pick(std::array{AddressRange(), AddressRange{0x1000, UINT64_MAX, 0x2000}});
      const Location location =
          pick(std::array{Location(), Location{0x1234, 0x1200}, Location{UINT64_MAX - 1}});
      stack = builder.stack(
          stack, builder.frame({builder.string(pick(kNames)),
                                builder.module(pick(kModules), pick(std::array{"", "ab12"}), range),
                                builder.string(pick(std::array{"", "a.c"})),
                                static_cast<std::uint32_t>(random() % 2), builder.location(location), type}));
    }
    const std::array<std::int64_t, 3> values{1, static_cast<std::int64_t>(random() % 2 * 1000),
                                             static_cast<std::int64_t>(random()) << 20};
    LabelSet labels;
    if (random() % 2 == 0)
      labels.push_back({builder.string("route"), builder.string(pick(std::array{"/a", "/\xff"}))});
    if (random() % 3 == 0)
      labels.push_back({builder.string("bytes"), {}, pick(std::array{0, -8, 4096}), builder.string("B")});
    builder.add_row(stack, thread, values, static_cast<std::int64_t>(random()) - 1000,
                    builder.labels(labels));
  }
  return std::move(builder).build();
}

TEST(RoundTrip, PprofKeepsWhichMetricsAreGauges) {
  ProfileBuilder builder;
  builder.add_metric({.name = "alloc_space", .unit = "bytes"});
  builder.add_metric({.name = "inuse_space", .unit = "bytes", .aggregation = Aggregation::gauge});
  builder.add_row(builder.stack(StackId::root, builder.frame("main")), ThreadId::none,
                  std::array<std::int64_t, 2>{9, 4});
  const Profile loaded = loaded_from(saved_as(std::move(builder).build(), "pprof"));
  EXPECT_FALSE(loaded.metric(MetricId{0}).is_gauge());
  EXPECT_TRUE(loaded.metric(MetricId{1}).is_gauge());
}

TEST(RoundTrip, PprofKeepsEverything) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const RowDetail detail = seed % 2 == 0 ? RowDetail::summed : RowDetail::per_sample;
    const Profile original = rich_profile(seed, detail);
    const Profile copy = loaded_from(saved_as(original, "pprof"), {.detail = detail, .addresses = true});
    ASSERT_EQ(spelled_rows(copy), spelled_rows(original)) << "seed " << seed;
    EXPECT_TRUE(copy.metadata() == original.metadata());
    EXPECT_TRUE(std::ranges::equal(copy.metrics(), original.metrics()));
    EXPECT_EQ(copy.default_metric(), original.default_metric());
    EXPECT_TRUE(std::ranges::is_sorted(copy.row_times()));
  }
}

TEST(RoundTrip, TimedPprofCanBeReadSummed) {
  const Profile copy =
      loaded_from(saved_as(rich_profile(1, RowDetail::per_sample), "pprof"), {.addresses = true});
  EXPECT_EQ(spelled_rows(copy), spelled_rows(rich_profile(1, RowDetail::summed)));
}

TEST(RoundTrip, EveryWrittenFormatKeepsStacksAndWeights) {
  for (const std::string& format : writable_formats()) {
    for (unsigned seed = 0; seed < 20; ++seed) {
      const Profile original = profile_of(random_weights(seed, 60));
      ASSERT_EQ(weights_of(loaded_from(saved_as(original, format))), weights_of(original))
          << format << ", seed " << seed;
    }
  }
}

TEST(RoundTrip, AnEmptyRecordingKeepsItsMetadata) {
  const Profile copy = loaded_from(saved_as(profile_of({}, {.host = "idle"}), "pprof"));
  EXPECT_EQ(copy.row_count(), 0U);
  EXPECT_EQ(copy.metadata().host, "idle");
}

TEST(RoundTrip, FoldedLinesAreSortedByTheirBytes) {
  const Profile profile = profile_of({{"a", 1}, {"a;b", 2}, {"a.b", 3}, {"a b;c", 4}, {"ab", 5}});
  EXPECT_EQ(saved_as(profile, "folded"), "a 1\na b;c 4\na.b 3\na;b 2\nab 5\n");
}

TEST(Folded, StacksThatStartAlikeAreToldApartInAnyOrder) {
  constexpr std::array kNames{"a", "ab", "a!", "a b", "b"};
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    Weights expected;
    std::vector<std::string> lines;
    while (lines.size() < 100) {
      std::string stack = std::string(seed * 5 + 1, 'r');
      for (auto depth = random() % 5; depth > 0; --depth)
        stack += std::string(";") + kNames[random() % kNames.size()];
      expected[stack] += 1;
      lines.push_back(stack + " 1\n");
    }
    if (seed % 2 == 0) std::ranges::sort(lines);
    ASSERT_EQ(weights_of(loaded_from(fmt::to_string(fmt::join(lines, "")))), expected) << "seed " << seed;
  }
}

// Several megabytes, so that there are many chunks.
std::string long_text(bool perf_script) {
  std::mt19937 random(7);
  std::string text;
  for (int sample = 0; text.size() < (3U << 20); ++sample) {
    if (perf_script)
      text += fmt::format("app {} 1.{:06}: {} cycles:\n", 4000 + random() % 3, sample, random() % 100);
    for (auto depth = 1 + random() % 12; depth > 0; --depth) {
      const std::string name = fmt::format("function_with_a_long_name_{}", random() % (depth * 3));
      text += perf_script ? fmt::format("\t{:16x} {}+0x1 (/bin/app)\n", random() % 4, name) : name + ';';
    }
    text += perf_script ? "\n" : fmt::format("leaf {}\n", random() % 100);
    if (sample % 1000 == 999) text += "stray words\n";
  }
  return text;
}

TEST(Threads, OneAndManyGiveTheSameBytesAndWarnings) {
  for (const bool perf_script : {false, true}) {
    const std::string text = long_text(perf_script);
    const auto read_with = [&](unsigned threads) {
      CollectingObserver observer;
      const LoadedProfile loaded = load_bytes("test", text, {RowDetail::per_sample, threads}, observer);
      return std::pair(saved_as(loaded.profile, "pprof"), observer.warnings);
    };
    const auto alone = read_with(1);
    const auto together = read_with(5);
    EXPECT_TRUE(alone.first == together.first);
    EXPECT_EQ(alone.second, together.second);
    EXPECT_EQ(alone.second.size(), 6U);
  }
}

TEST(Threads, CancellingStopsThemAll) {
  struct Impatient final : Observer {
    void warn(const Problem& /*problem*/) override {}
    void progress(std::string_view /*activity*/, std::uint64_t /*done*/, std::uint64_t /*total*/) override {
      throw Cancelled();
    }
  } observer;
  std::string text;
  while (text.size() < (12U << 20)) text += "main;" + std::string(1000, 'f') + " 1\n";
  EXPECT_THROW(load_bytes("test", text, {.threads = 4}, observer), Cancelled);
}

}  // namespace
}  // namespace flamewright::test
