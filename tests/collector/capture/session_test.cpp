#include "collector/capture/session.hpp"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <set>

#include "analyzer/base/time.hpp"
#include "collector/capture/accounting.hpp"
#include "collector/machine/files.hpp"
#include "collector/machine/machine.hpp"
#include "tests/support/environment.hpp"

namespace flamewright {
namespace {

// A process that spins or sleeps until it goes out of scope.
class Subject {
 public:
  // Not fork(), in which ThreadSanitizer gives the child a second thread.
  explicit Subject(bool spins) : pid_(static_cast<std::int32_t>(::syscall(SYS_fork))) {
    while (pid_ == 0) spins ? ::getppid() : ::pause();
  }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  std::int32_t pid() const { return pid_; }
  bool is_asleep() const {
    return read_kernel_file("/proc/" + std::to_string(pid_) + "/wchan").find("pause") != std::string::npos;
  }

 private:
  std::int32_t pid_;
};

template <class Condition>
void sample_until(Session& session, Condition&& condition) {
  const std::int64_t deadline = monotonic_now() + 120 * kNanosPerSecond;
  while (!condition()) {
    ASSERT_LT(monotonic_now(), deadline);
    session.wait({}, kNanosPerSecond);
    session.poll();
  }
}

Profile next_profile(Session& session) {
  const std::int64_t goal = session.samples() + 10;
  sample_until(session, [&] { return session.samples() >= goal; });
  return session.cut().build();
}

std::set<std::int32_t> sampled_pids(const Profile& profile) {
  std::set<std::int32_t> pids;
  for (const ThreadId thread : profile.row_threads()) pids.insert(profile.thread(thread).pid);
  return pids;
}

constexpr bool kSpins = true, kSleeps = false;

TEST(Session, ProfilesFollowEachOtherWithoutAGapAndShareOutALongSleep) {
  NEEDS(::geteuid() == 0, "root");
  const Subject sleeper(kSleeps);
  Session session({.pids = {sleeper.pid()}}, {.mode = "off-cpu", .without_lines = true});
  sample_until(session, [&] { return sleeper.is_asleep(); });

  Profile earlier = session.cut().build();
  for (int slice = 0; slice < 3; ++slice) {
    Profile later = session.cut().build();
    EXPECT_EQ(later.metadata().start_time, earlier.metadata().start_time + earlier.metadata().duration);
    EXPECT_EQ(later.total(later.default_metric()), later.metadata().duration);
    EXPECT_EQ(later.metadata().counters, SampleCounters{.kept = 1});
    earlier = std::move(later);
  }
}

TEST(Session, ProcessesComeAndGoWhileItRuns) {
  NEEDS(::geteuid() == 0, "root");
  Session session({}, {.without_lines = true});
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_FALSE(session.has_targets());
    std::optional<Subject> subject(kSpins);
    session.add_process(subject->pid());
    EXPECT_TRUE(session.has_targets());
    const Profile profile = next_profile(session);
    EXPECT_EQ(sampled_pids(profile), std::set{subject->pid()});
    EXPECT_EQ(profile.metadata().counters->lost, 0);
    subject.reset();
    sample_until(session, [&] { return !session.has_targets(); });
    session.cut();
  }
}

TEST(Session, SamplesOnWhileAnotherThreadSymbolizes) {
  NEEDS(::geteuid() == 0, "root");
  const Subject subject(kSpins);
  std::optional<Session> session(std::in_place, Targets{.pids = {subject.pid()}},
                                 CaptureOptions{.without_lines = true});
  const auto has_kernel_and_libc = [](const Profile& profile) {
    const auto has = [&](std::string_view name) {
      return std::ranges::any_of(profile.frames(), [&](const Frame& frame) {
        return profile.string(frame.function).ends_with(name);
      });
    };
    return has("do_syscall_64") && has("getppid");
  };
  sample_until(*session, [&] { return session->samples() >= 100; });
  const UnsymbolizedProfile first = session->cut_unsymbolized();
  auto symbolized = std::async(std::launch::async, [&] { return first.symbolize().build(); });
  const std::int64_t goal = session->samples() + 100;
  sample_until(*session, [&] { return session->samples() >= goal; });
  const UnsymbolizedProfile last = session->finish_unsymbolized();
  session.reset();
  EXPECT_TRUE(has_kernel_and_libc(symbolized.get()));
  EXPECT_TRUE(has_kernel_and_libc(last.symbolize().build()));
}

TEST(Shortfalls, SkippedSamplesExcuseOnlyTheNoiseThatTheyCause) {
  const auto reports_missing_time = [](std::int64_t skipped, std::int64_t sampled_seconds) {
    const Shortfalls shortfalls{.skipped = skipped,
                                .scheduled_nanos = 10 * kNanosPerSecond,
                                .sampled_nanos = sampled_seconds * kNanosPerSecond};
    return explain(shortfalls, 500).back().text.starts_with("Samples cover only");
  };
  EXPECT_TRUE(reports_missing_time(1, 8));
  EXPECT_FALSE(reports_missing_time(3'600, 8));
  EXPECT_TRUE(reports_missing_time(3'600, 5));
}

TEST(Shortfalls, OnlyThoseOfItsOwnTimeAreToldInAProfile) {
  const Shortfalls earlier{.lost = 5, .throttles = 1}, now{.lost = 5, .throttles = 4};
  const std::vector<Note> notes = explain(now.since(earlier), 499);
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_TRUE(notes[0].text.starts_with("The kernel paused sampling 3 times")) << notes[0].text;
}

}  // namespace
}  // namespace flamewright
