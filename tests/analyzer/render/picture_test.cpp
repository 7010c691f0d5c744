#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "analyzer/model/builder.hpp"
#include "analyzer/render/flame_graph.hpp"
#include "analyzer/render/script.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string picture_of(const Profile& profile, const FlameOptions& options = {}) {
  StringSink sink;
  write_flame_graph(profile, options, sink);
  return sink.text;
}

bool readable(Colour fill) { return contrast_ratio(fill, label_colour(fill)) >= 4.5; }

TEST(Palette, UserIsBlueKernelIsRedAndLabelsAreReadable) {
  std::set<std::string> shades;
  for (int number = 0; number < 300; ++number) {
    const std::string name = fmt::format("function_{}", number);
    for (const FrameKind kind : {FrameKind::user, FrameKind::jit, FrameKind::inlined}) {
      const Colour fill = frame_colour(name, kind);
      ASSERT_TRUE(fill.blue > fill.red + 40 && fill.blue > fill.green && readable(fill)) << fill.hex();
    }
    const Colour kernel = frame_colour(name, FrameKind::kernel);
    ASSERT_TRUE(kernel.red > kernel.blue + 80 && kernel.red > kernel.green + 80 && readable(kernel));
    ASSERT_TRUE(readable(module_colour(name, "f", FrameKind::user)));
    ASSERT_EQ(module_colour("vmlinux", name, FrameKind::kernel), kernel);
    shades.insert(kernel.hex());
  }
  EXPECT_GT(shades.size(), 50);
  EXPECT_EQ(label_colour({20, 20, 90}), (Colour{255, 255, 255}));
}

TEST(Palette, ChangesHaveAFixedScaleAndNoiseIsGrey) {
  EXPECT_EQ(change_colour(0.3, false), change_colour(0));
  EXPECT_EQ(change_colour(0.9), change_colour(kFullChange));
  for (const double change : {0.001, 0.01, 0.05}) {
    // Blue against yellow is the axis that most colour-blind readers keep.
    EXPECT_GT(change_colour(change).red, change_colour(change).blue + 40);
    EXPECT_GT(change_colour(-change).blue, change_colour(-change).red + 15);
    EXPECT_LT(change_colour(2 * change).green, change_colour(change).green);
    EXPECT_TRUE(readable(change_colour(2 * change)) && readable(change_colour(-2 * change)));
  }
}

TEST(FlameGraph, SaysWhatTheRecordingLostAndCut) {
  const Profile profile = test::profile_of(
      {{"main", 750}, {"[truncated];deep", 250}},
      {.command = "./server", .counters = SampleCounters{.kept = 1000, .truncated = 250, .lost = 7}});
  const std::string svg = picture_of(profile);
  EXPECT_THAT(svg, HasSubstr("lost 7 samples"));
  EXPECT_THAT(svg, HasSubstr("25.0% of the profile is in stacks cut"));
  EXPECT_THAT(svg, HasSubstr("./server · 1,000 samples"));
  EXPECT_THAT(picture_of(test::profile_of({{"main", 750}})), Not(HasSubstr("<text class=\"fw-caveat\"")));
}

TEST(FlameGraph, InlineGraphsHaveIdsOfTheirOwnAndNoScript) {
  const std::string svg = picture_of(test::profile_of({{"main", 1}}), {.svg = {.inline_id = "before"}});
  EXPECT_TRUE(svg.starts_with("<svg "));
  EXPECT_THAT(svg, Not(HasSubstr("<script")));
  EXPECT_THAT(svg, HasSubstr("url(#before-background)"));
  for (std::size_t at = svg.find(" id=\""); at != std::string::npos; at = svg.find(" id=\"", at + 1))
    EXPECT_EQ(svg.substr(at + 5, 6), "before");
  EXPECT_THAT(std::string(svg_script()), Not(testing::AnyOf(HasSubstr("</script"), HasSubstr("]]>"))));
}

TEST(FlameGraph, DrawsAnEmptyProfile) {
  EXPECT_THAT(picture_of(test::profile_of({})), HasSubstr("<title>all (0 samples, 100%)</title>"));
}

// Two threads take turns, each for a millisecond of CPU time. The rows are not in order.
Profile timed_profile() {
  ProfileBuilder builder(RowDetail::per_sample);
  builder.add_metric({.name = "cpu", .unit = "nanoseconds"});
  const ModuleId library = builder.module("/usr/lib/libz.so.1");
  const auto sample = [&](int tid, std::string_view function, std::int64_t time) {
    const ThreadId thread = builder.thread({.name = builder.string(fmt::format("t{}", tid)), .tid = tid});
    const StackId stack =
        builder.stack(builder.thread_root(thread), builder.frame(function, FrameKind::user, library));
    builder.add_row(stack, thread, std::array<std::int64_t, 1>{1'000'000}, time);
  };
  sample(1, "a", 5);
  sample(2, "b", 2);
  sample(1, "z", 1);
  sample(1, "z", 3);
  return std::move(builder).build();
}

TEST(FlameGraph, NeverCallsNanosecondsSamples) {
  const std::string svg = picture_of(timed_profile(), {.svg = {.script = false}});
  EXPECT_THAT(svg, HasSubstr("<title>z (2,000,000 nanoseconds, 50.00%)</title>"));
  EXPECT_THAT(svg, Not(HasSubstr(" samples")));
}

TEST(FlameGraph, AChartFollowsEachThreadThroughTime) {
  std::vector<std::string> names;
  picture_of(timed_profile(), {.arrangement = Arrangement::in_time,
                               .restyle = [&](FrameLook& look, double) { names.push_back(look.name); }});
  EXPECT_THAT(names, testing::ElementsAre("", "t1", "z", "a", "t2", "b"));
}

TEST(FlameGraph, ColouredByModuleItsLegendNamesThem) {
  const std::string svg = picture_of(timed_profile(), {.by_module = true});
  EXPECT_THAT(svg, HasSubstr(">libz.so.1</text>"));
  EXPECT_THAT(svg, Not(HasSubstr(">user</text>")));
  const Colour fill = module_colour("libz.so.1", "z", FrameKind::user);
  EXPECT_THAT(svg, HasSubstr(fmt::format("rgb({},{},{})", fill.red, fill.green, fill.blue)));
}

}  // namespace
}  // namespace flamewright
