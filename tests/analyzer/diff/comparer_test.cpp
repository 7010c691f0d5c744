#include "analyzer/diff/comparer.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analyzer/base/time.hpp"
#include "analyzer/diff/diff_tree.hpp"
#include "analyzer/model/builder.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

using test::Weights;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

struct Recorded {
  Weights weights;
  Metadata metadata;
  double length = 1;
};

// Five runs a side, in which each weight is off by up to 2%.
Comparison compared(const Recorded& base, const Recorded& head, std::optional<Basis> basis = {}) {
  std::mt19937 random(1);
  Comparer comparer({.basis = basis, .fail_above = 1});
  for (const auto& [side, recorded] : {std::pair(Side::base, &base), std::pair(Side::head, &head)}) {
    for (int run = 0; run < 5; ++run) {
      Weights weights = recorded->weights;
      for (auto& [path, weight] : weights) {
        weight = std::llround(static_cast<double>(weight) * recorded->length *
                              std::uniform_real_distribution(0.98, 1.02)(random));
      }
      comparer.add(side, test::profile_of(weights, recorded->metadata), "run");
    }
  }
  return std::move(comparer).finish();
}

std::vector<std::string> cause_names(const Comparison& result, Role role = Role::cause) {
  std::vector<std::string> names;
  for (const Cause& cause : result.causes) {
    if (cause.role == role) names.push_back(result.functions[cause.function].name);
  }
  return names;
}

const NamedChange& row_named(const std::vector<NamedChange>& rows, const std::string& name) {
  return rows.at(static_cast<std::size_t>(std::ranges::find(rows, name, &NamedChange::name) - rows.begin()));
}

Weights server(const Weights& changes = {}) {
  Weights weights{{"main;serve;parse", 2000},
                  {"main;serve;render", 3000},
                  {"main;serve;send_[k]", 4000},
                  {"main;log", 1000}};
  for (const auto& [path, weight] : changes) weights[path] = weight;
  return weights;
}

TEST(Comparer, ComparesAGaugeByItsMeanWhateverTheSlicesLengths) {
  Comparer comparer({.slices = true});
  for (const Side side : {Side::base, Side::base, Side::base, Side::head, Side::head}) {
    ProfileBuilder builder;
    builder.add_metric({.name = "inuse_space", .unit = "bytes", .aggregation = Aggregation::gauge});
    builder.metadata().duration = (side == Side::base ? 10 : 60) * kNanosPerSecond;
    builder.add_row(builder.stack(StackId::root, builder.frame("main")), ThreadId::none,
                    std::array<std::int64_t, 1>{900});
    comparer.add(side, std::move(builder).build(), "slice");
  }
  const Comparison result = std::move(comparer).finish();
  EXPECT_EQ(result.basis, Basis::run);
  EXPECT_EQ(DiffTree(result, DiffView::before).tree().stacks().total(), 900);
}

TEST(Comparer, NamesTheFunctionThatGrewAndNotItsAncestors) {
  std::string deep = "main";
  for (int depth = 0; depth < 20; ++depth) deep += ";caller" + std::to_string(depth);
  const Comparison result = compared({server({{deep + ";leaf", 500}})}, {server({{deep + ";leaf", 1550}})});
  EXPECT_THAT(cause_names(result), ElementsAre("leaf"));
  EXPECT_EQ(result.functions[0].name, "leaf");
  EXPECT_NEAR(result.causes[0].percent, 10, 0.4);
  EXPECT_EQ(result.causes[0].paths.at(0).names.size(), 22);
  EXPECT_TRUE(result.gate->failed());
}

TEST(Comparer, NamesTheCallerWhenItsCalleesGrewAlike) {
  Weights before;
  Weights after;
  for (int callee = 0; callee < 8; ++callee) {
    before["main;serve;check;rule" + std::to_string(callee)] = 300;
    after["main;serve;check;rule" + std::to_string(callee)] = 600;
  }
  EXPECT_THAT(cause_names(compared({server(before)}, {server(after)})), ElementsAre("check"));
}

TEST(Comparer, NamesNewCodeByItsEntryEvenWhenItCallsOldCode) {
  const Comparison result = compared({server()}, {server({{"main;audit;format;render", 600}})});
  EXPECT_THAT(cause_names(result), ElementsAre("audit"));
  EXPECT_EQ(result.functions[0].total.presence(), Presence::added);
}

TEST(Comparer, NetsALossAgainstALargerGain) {
  const Comparison result = compared({server()}, {server({{"main;log", 1500}, {"main;serve;parse", 1000}})});
  EXPECT_THAT(cause_names(result), ElementsAre("parse"));
  EXPECT_NEAR(result.causes[0].percent, -5, 0.5);
  EXPECT_THAT(cause_names(result, Role::offset), ElementsAre("log"));
  EXPECT_EQ(result.verdict, Verdict::improvement);
  EXPECT_FALSE(result.gate->failed());
}

TEST(Comparer, ALossAndAnEqualGainAreMixed) {
  const Comparison result = compared({server()}, {server({{"main;log", 2000}, {"main;serve;parse", 1000}})});
  EXPECT_THAT(cause_names(result, Role::offset), UnorderedElementsAre("parse", "log"));
  EXPECT_EQ(result.verdict, Verdict::mixed);
  EXPECT_FALSE(result.gate->failed());
}

TEST(Comparer, ANewCalleeOfAFasterFunctionFailsNoGate) {
  const Recorded head{server({{"main;serve;render", 400}, {"main;serve;render;strcspn", 300}})};
  for (const Basis basis : {Basis::share, Basis::run}) {
    const Comparison result = compared({server()}, head, basis);
    EXPECT_EQ(result.verdict, Verdict::improvement);
    EXPECT_THAT(cause_names(result), ElementsAre("render"));
    EXPECT_NEAR(result.causes[0].percent, -23, 1);
  }
}

TEST(Comparer, NoCauseIsLargerThanTheTotalAllows) {
  // Many gains that are each too small to see make up for most of one loss.
  Weights before, after{{"main;audit", 1000}};
  for (int each = 0; each < 200; ++each) {
    before["main;f" + std::to_string(each)] = 100;
    after["main;f" + std::to_string(each)] = 97;
  }
  const Comparison result = compared({before}, {after}, Basis::run);
  EXPECT_THAT(cause_names(result), ElementsAre("audit"));
  EXPECT_NEAR(result.causes[0].percent, 2, 0.3);
  EXPECT_LE(result.gate->worst, result.totals.cost->percent.high);
}

TEST(Comparer, GivesEachPathItsOwnFigureWithoutStartUpOrRecursion) {
  const Comparison result =
      compared({server()}, {server({{"_start;__libc_start_main;main;walk;walk;walk;audit", 900},
                                    {"main;serve;render;audit", 300}})});
  ASSERT_THAT(cause_names(result), ElementsAre("audit"));
  const std::vector<CallPath>& paths = result.causes[0].paths;
  ASSERT_EQ(paths.size(), 2);
  EXPECT_THAT(paths[0].names, ElementsAre("main", "walk", "audit"));
  EXPECT_NEAR(paths[0].percent, 9, 0.4);
  EXPECT_NEAR(paths[1].percent, 3, 0.2);
}

TEST(Comparer, ASliceCountsByItsDuration) {
  Comparer comparer({.fail_above = 1, .slices = true});
  const auto add = [&](Side side, const Weights& weights, std::int64_t milliseconds) {
    comparer.add(side, test::profile_of(weights, {.duration = milliseconds * 1'000'000}), "slice");
  };
  for (int slice = 0; slice < 4; ++slice)
    add(Side::base, {{"main;serve", 990 + slice}, {"main;log", 10}}, 10'000);
  for (int slice = 0; slice < 3; ++slice)
    add(Side::head, {{"main;serve", 991 + slice}, {"main;log", 10}}, 10'000);
  add(Side::head, {{"main;log", 1}}, 183);
  const Comparison result = std::move(comparer).finish();
  EXPECT_NEAR(row_named(result.functions, "log").total.percent.value, 0.03, 0.03);
  EXPECT_EQ(result.verdict, Verdict::unchanged);
}

TEST(Comparer, AGainMakesNoOtherFunctionARegression) {
  // The second is a run of fixed time, which does more of everything else.
  for (const double length : {1.0, 1 / 0.7}) {
    const Comparison result = compared({server()}, {server({{"main;serve;send_[k]", 1000}}), {}, length});
    EXPECT_EQ(result.verdict, Verdict::improvement);
    EXPECT_THAT(cause_names(result), ElementsAre("send"));
    const Change& render = row_named(result.functions, "render").total;
    EXPECT_GT(render.head_share, render.base_share + 0.1);
    EXPECT_FALSE(render.significant());
  }
}

TEST(Comparer, AGainInAFunctionCalledFromEverywhereIsNoRegression) {
  const auto with_copies = [](std::int64_t cost) {
    Weights weights;
    for (int caller = 0; caller < 10; ++caller) {
      weights["main;f" + std::to_string(caller)] = 1000 - cost;
      weights["main;f" + std::to_string(caller) + ";memcpy"] = cost;
    }
    return weights;
  };
  const Comparison result = compared({with_copies(600)}, {with_copies(300)});
  EXPECT_EQ(result.verdict, Verdict::improvement);
  EXPECT_THAT(cause_names(result), ElementsAre("memcpy"));
}

TEST(Comparer, SaysWhenALossAndAGainLookAlike) {
  const Recorded base{{{"main;a", 5000}, {"main;b", 5000}}};
  EXPECT_THAT(compared(base, {{{"main;a", 3500}, {"main;b", 6500}}}).warnings,
              Contains(HasSubstr("would look alike")));
  // With the work known there is no doubt.
  const Comparison result = compared(base, {{{"main;a", 5000}, {"main;b", 9000}}}, Basis::run);
  EXPECT_THAT(cause_names(result), ElementsAre("b"));
  EXPECT_THAT(result.warnings, ElementsAre());
}

TEST(Comparer, EverythingSlowingAlikeIsCaughtWhenTheWorkIsKnown) {
  const Comparison result = compared({server(), {.work_done = 100}}, {server(), {.work_done = 100}, 1.2});
  EXPECT_EQ(result.basis, Basis::work);
  EXPECT_NEAR(result.totals.cost->percent.value, 20, 1.5);
  EXPECT_TRUE(result.gate->failed());
  EXPECT_THAT(cause_names(result), ElementsAre());
}

TEST(Comparer, NeverNamesMainForAChangeOfTheTotal) {
  const Recorded base{{{"main;read", 4000}, {"main;parse", 3000}, {"main;print", 3000}}};
  const Recorded head{{{"main;read", 4000}, {"main;parse", 2700}, {"main;print", 3000}}, {}, 0.6};
  const Comparison result = compared(base, head, Basis::run);
  EXPECT_EQ(result.verdict, Verdict::improvement);
  EXPECT_THAT(cause_names(result), UnorderedElementsAre("read", "parse", "print"));
}

TEST(Comparer, NamesAFunctionThatIsNearlyAll) {
  const Comparison result = compared({{{"main;deflate", 5000}}}, {{{"main;deflate", 7500}}}, Basis::run);
  EXPECT_THAT(cause_names(result), ElementsAre("deflate"));
  EXPECT_NEAR(result.gate->worst, 50, 2);
}

TEST(Comparer, PassesOnANoteOnceWhateverItsNumbers) {
  const Comparison result = compared({server(), {.notes = {{"symbols", "No symbols in 1 sample."}}}},
                                     {server(), {.notes = {{"symbols", "No symbols in 1,200 samples."}}}});
  EXPECT_THAT(result.warnings, ElementsAre("No symbols in 1 sample."));
}

TEST(Comparer, LeavesOutANoteOnATrivialShare) {
  const auto warnings = [](std::int64_t samples) {
    return compared({server()}, {server(), {.notes = {{"stopped", "Unwinding stopped.", "", samples}}}})
        .warnings;
  };
  EXPECT_THAT(warnings(1), ElementsAre());
  EXPECT_THAT(warnings(1000), ElementsAre(HasSubstr("Unwinding")));
}

TEST(Comparer, LongerRunsAndHigherRatesAreNoRegression) {
  const Metadata metadata{.frequency_hz = 100, .duration = kNanosPerSecond, .work_done = 10};
  const Metadata longer{.frequency_hz = 300, .duration = 2 * kNanosPerSecond, .work_done = 20};
  for (const Basis basis : {Basis::share, Basis::second, Basis::work})
    EXPECT_EQ(compared({server(), metadata}, {server(), longer, 6}, basis).verdict, Verdict::unchanged);
  EXPECT_NEAR(compared({server(), metadata}, {server(), longer, 6}, Basis::run).totals.cost->percent.value,
              100, 3);
}

TEST(Comparer, LostSamplesAreNoGain) {
  const Metadata lossy{.counters = SampleCounters{.kept = 5000, .lost = 5000}};
  const Comparison result = compared({server()}, {server(), lossy, 0.5}, Basis::run);
  EXPECT_EQ(result.verdict, Verdict::unchanged);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("50.00% in the head")));
}

TEST(Comparer, InterruptsDoNotMakeAReplacementARename) {
  const auto with = [](const std::string& leaf, std::int64_t weight) {
    return server({{"main;" + leaf, weight},
                   {"main;" + leaf + ";asm_sysvec_apic_timer_interrupt_[k]", 20},
                   {"main;" + leaf + ";asm_sysvec_reschedule_ipi_[k]", 20}});
  };
  const Comparison result = compared({with("skip", 1000)}, {with("trim", 6000)});
  EXPECT_EQ(row_named(result.functions, "trim").former_name, "");
}

TEST(Comparer, WorkThatOnlyMovedFailsNoGate) {
  const auto through = [](const std::string& wrapper) {
    return server(
        {{"main;" + wrapper, 300}, {"main;" + wrapper + ";copy", 2000}, {"main;" + wrapper + ";sum", 900}});
  };
  const Comparison result = compared({through("write")}, {through("sendto")});
  EXPECT_EQ(result.verdict, Verdict::unchanged);
  EXPECT_THAT(cause_names(result, Role::renamed), ElementsAre("sendto"));
  EXPECT_EQ(row_named(result.functions, "sendto").former_name, "write");

  Weights slower = through("sendto");
  slower["main;sendto;sum"] = 1500;
  EXPECT_THAT(cause_names(compared({through("write")}, {slower})), ElementsAre("sum"));
}

TEST(Comparer, InliningFailsNoGateEitherWay) {
  const Recorded inlined{server()};
  const Recorded apart{server({{"main;serve;render", 2000}, {"main;serve;render;escape", 1000}})};
  EXPECT_EQ(compared(inlined, apart).verdict, Verdict::unchanged);
  EXPECT_EQ(compared(apart, inlined).verdict, Verdict::unchanged);
  EXPECT_THAT(cause_names(compared(inlined, apart), Role::split), ElementsAre("escape"));
  EXPECT_THAT(cause_names(compared(apart, inlined), Role::inlined), ElementsAre("escape"));
}

TEST(Comparer, RecursionAndSplitFunctionsCountOnce) {
  const Comparison result = compared({{{"main;f;f;g;f", 3000}, {"main;h;h.part.0", 1000}}},
                                     {{{"main;f;g;f", 3000}, {"main;h.isra.0", 1000}}});
  EXPECT_NEAR(row_named(result.functions, "f").total.base_share, 0.75, 0.01);
  EXPECT_NEAR(row_named(result.functions, "h").self.base_share, 0.25, 0.01);
  EXPECT_EQ(result.functions.size(), 4);
  EXPECT_EQ(result.verdict, Verdict::unchanged);
}

TEST(Comparer, ThreadsAndMarkersAreNoFunctionsAndProgramsMayBeRenamed) {
  const Comparison result =
      compared({{{"@old;main;f", 5000}}}, {{{"@new;main;f", 4000}, {"@new;[truncated];main;f", 1000}}});
  EXPECT_EQ(result.functions.size(), 2);
  EXPECT_EQ(result.verdict, Verdict::unchanged);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("100.0% in the base and 80.")));
  DiffTree diff(result);
  EXPECT_EQ(diff.tree().children(NodeId::root).count, 1);
}

TEST(Comparer, MatchesKernelCodeThatOnlyOneSideMarks) {
  const Comparison result =
      compared({{{"main;send", 4000}, {"main", 900}}}, {{{"main;send_[k]", 4000}, {"main", 900}}});
  EXPECT_EQ(result.verdict, Verdict::unchanged);
  EXPECT_EQ(row_named(result.functions, "send").kind, FrameKind::kernel);
  EXPECT_TRUE(result.spaces.empty());
}

TEST(Comparer, WarnsOfOtherConditions) {
  const Comparison result = compared({server(), {.host = "a", .kernel = "6.1", .event = "cpu-clock"}},
                                     {server(), {.host = "b", .kernel = "6.8", .event = "cycles"}});
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("kernel differs: 6.1"), HasSubstr("machine differs: a"),
                                           HasSubstr("event differs: cpu-clock")));
}

TEST(Comparer, ComparesModulesAndSpacesAcrossUnitsOfTime) {
  const auto run = [](const std::string& unit, std::int64_t in_libc, std::int64_t in_kernel) {
    ProfileBuilder builder;
    builder.add_metric({.name = "cpu", .unit = unit});
    const StackId write = builder.stack(
        StackId::root, builder.frame("write", FrameKind::user, builder.module("/lib/libc.so.6")));
    builder.add_row(write, ThreadId::none, {&in_libc, 1});
    builder.add_row(builder.stack(write, builder.frame("vfs_write", FrameKind::kernel)), ThreadId::none,
                    {&in_kernel, 1});
    return std::move(builder).build();
  };
  Comparer comparer({.basis = Basis::run});
  for (int step = 0; step < 5; ++step) comparer.add(Side::base, run("milliseconds", 499 + step, 501), "base");
  for (int step = 0; step < 5; ++step)
    comparer.add(Side::head, run("microseconds", 501'001, 749'000 + 1000 * step), "head");
  const Comparison result = std::move(comparer).finish();
  EXPECT_NEAR(result.base.cost.value, 1.002e9, 1);
  EXPECT_NEAR(row_named(result.modules, "[kernel]").self.percent.value, 25, 0.1);
  EXPECT_NEAR(row_named(result.modules, "libc.so.6").total.percent.value, 25, 0.1);
  EXPECT_FALSE(row_named(result.modules, "libc.so.6").self.significant());
  EXPECT_TRUE(row_named(result.spaces, "kernel").significant());
  EXPECT_FALSE(row_named(result.spaces, "user").significant());
}

TEST(Comparer, AnyRunsDifferInNothingFromThemselves) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Comparer comparer({.fail_above = 0, .gate_single_runs = true});
    for (const Side side : {Side::base, Side::head}) {
      for (unsigned run = 0; run <= seed % 5; ++run)
        comparer.add(side, test::profile_of(test::random_weights(seed + run, 60)), "run");
    }
    const Comparison result = std::move(comparer).finish();
    EXPECT_EQ(result.verdict, Verdict::unchanged) << "seed " << seed;
    EXPECT_TRUE(result.causes.empty());
    EXPECT_FALSE(result.gate.value().failed());
    for (const NamedChange& function : result.functions) {
      EXPECT_EQ(function.self.percent.value, 0);
      EXPECT_EQ(function.total.percent.value, 0);
    }
  }
}

TEST(DiffTree, ShowsRemovedAndNewCodeAtFullWidth) {
  DiffTree diff(compared({server({{"main;gone", 1000}})}, {server({{"main;new", 2000}})}));
  CallTree& tree = diff.tree();
  const auto node = [&](NodeId parent, const char* name) {
    return tree.child(parent, tree.functions().find(name, FrameKind::user).value()).value();
  };
  const NodeId main = node(NodeId::root, "main");
  const auto width = [&](const char* name) { return static_cast<double>(tree[node(main, name)].total); };
  EXPECT_NEAR(width("gone") / width("log"), 1, 0.05);
  EXPECT_NEAR(width("new") / width("log"), 2, 0.1);
  EXPECT_TRUE(diff.change(node(main, "gone")).significant());
  EXPECT_EQ(diff.change(node(main, "gone")).presence(), Presence::removed);
  EXPECT_FALSE(diff.change(node(node(main, "serve"), "parse")).stands_out());
}

TEST(DiffTree, EachSidesViewHoldsExactlyItsStacks) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Weights before = test::random_weights(seed, 60);
    const Weights after = test::random_weights(seed + 100, 60);
    Comparer comparer;
    comparer.add(Side::base, test::profile_of(before), "before");
    comparer.add(Side::head, test::profile_of(after), "after");
    const Comparison result = std::move(comparer).finish();
    for (const auto& [view, weights] :
         {std::pair(DiffView::before, before), std::pair(DiffView::after, after)}) {
      DiffTree diff(result, view);
      CallTree& tree = diff.tree();
      EXPECT_EQ(test::weights_of(tree.profile(), tree.stacks().metric()), weights);
      const NodeId callee = tree.children(tree.children(NodeId::root)[0])[0];
      const Change& change = diff.change(callee);
      EXPECT_NEAR((view == DiffView::before ? change.base_share : change.head_share) *
                      static_cast<double>(tree.stacks().total()),
                  static_cast<double>(tree[callee].total), 1e-6);
    }
  }
}

}  // namespace
}  // namespace flamewright
