#include "analyzer/advise/advice.hpp"

#include <gmock/gmock.h>
#include <sys/utsname.h>

#include "analyzer/model/builder.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/profiles.hpp"

// What needs metadata that folded stacks can't hold. The bundled rules are tried in e2e/test_advise.py.
namespace flamewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

RuleSet malloc_rules(const std::vector<std::string>& settings = {}) {
  return {.rules = {{.name = "busy", .settings = settings, .matches = {{.frames = {"malloc"}}}},
                    {.name = "asleep", .waiting = true, .matches = {{.frames = {"malloc"}}}}}};
}

TEST(Advice, JudgesOnlyProfilesOfTime) {
  ProfileBuilder builder;
  builder.add_metric({.name = "alloc_space", .unit = "bytes"});
  builder.add_row(builder.stack(StackId::root, builder.frame("malloc")), ThreadId::none,
                  std::array<std::int64_t, 1>{4096});
  const Advice of_heap = advise(std::move(builder).build(), malloc_rules());
  EXPECT_THAT(of_heap.findings, IsEmpty());
  EXPECT_THAT(of_heap.notes, ElementsAre(HasSubstr("measures alloc_space")));

  const auto is_judged = [](const char* event) {
    return !advise(test::profile_of({{"main;malloc", 9}}, {.event = event}), malloc_rules()).findings.empty();
  };
  for (const char* event : {"uprobe:libc:malloc", "uprobe:/lib/time:f", "cpu-migrations",
                            "timer:hrtimer_start", "cpu/cache-misses/"})
    EXPECT_FALSE(is_judged(event)) << event;
  for (const char* event :
       {"", "cpu-clock/freq=99/", "cycles:u, instructions", "cpu_core/cycles/P", "cpu/cycles/"})
    EXPECT_TRUE(is_judged(event)) << event;
}

TEST(Advice, TriesOnlyRulesOnWaitingOnAnOffCpuProfile) {
  const Advice advice =
      advise(test::profile_of({{"malloc", 1}, {"poll", 3}}, {.mode = "off-cpu"}), malloc_rules());
  ASSERT_EQ(advice.findings.size(), 1);
  EXPECT_EQ(advice.findings[0].rule.name, "asleep");
  EXPECT_EQ(advice.findings[0].share, 0.25);
  EXPECT_EQ(advice.findings[0].most_throughput_gain(), 0);
}

TEST(Advice, ShowsSettingsOnlyOfTheMachineThatRecorded) {
  const test::ScratchDir directory;
  directory.write("meltdown", "Not affected\n");
  directory.write("spectre_v2", "Mitigation: Retpolines\n");
  utsname machine{};
  ASSERT_EQ(::uname(&machine), 0);
  const auto settings_for = [&](const std::string& host) {
    const Profile profile = test::profile_of({{"malloc", 9}}, {.host = host, .kernel = machine.release});
    return advise(profile, malloc_rules({directory / "*"})).findings.at(0).settings;
  };
  EXPECT_THAT(settings_for(machine.nodename), ElementsAre("spectre_v2: Mitigation: Retpolines"));
  EXPECT_THAT(settings_for(std::string(machine.nodename) + "-other"), IsEmpty());
}

}  // namespace
}  // namespace flamewright
