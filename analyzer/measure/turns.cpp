#include "analyzer/measure/turns.hpp"

#include <algorithm>
#include <map>

#include "analyzer/diff/runs.hpp"

namespace flamewright {
namespace {

using namespace std::chrono_literals;

// Threads are looked at about this often. It varies, so as not to keep step with the kernel's tick or a
// timer.
constexpr auto kShortestTick = 2'000us, kLongestTick = 3'000us;
// With many threads, looking takes no more than this part of the time.
constexpr int kTickPerLook = 10;
// A side keeps its turn while it is blocked, or its timers would run out in the other's. But it may be
// waiting for the other, on a lock.
constexpr auto kLongestBlockedTurn = 250ms;

}  // namespace

struct Scheduler::Runner {
  const MeasuredCommand* command = nullptr;
  std::optional<Clock::time_point> started;
  std::optional<Supervisor::Exit> exit;
  ThreadStates states{1, 1};
  ResourceUsage usage;
  double thread_nanos = 0;
  std::map<pid_t, std::int64_t> run_delays;

  // The time is taken to have been spent as the threads were last seen.
  void spend(Clock::duration time) {
    const std::int64_t nanos = std::max(time, Clock::duration()) / 1ns;
    usage.elapsed += nanos;
    if (states.runnable == 0) usage.blocked_time += nanos;
    if (states.runnable > 1) usage.parallel_time += nanos;
    thread_nanos += static_cast<double>(nanos) * static_cast<double>(states.all);
  }

  // How far the run has come, whatever other programs took of its turns.
  std::int64_t progress() const {
    const std::optional<std::int64_t> cpu_time = command->cpu_time();
    return cpu_time ? *cpu_time + usage.blocked_time : usage.elapsed;
  }

  MeasuredRun finish() {
    const Supervisor::Remains remains = command->finish();
    usage.cpu_time = remains.cpu_time;
    usage.peak_memory = remains.peak_memory;
    if (!exit) return {};
    // On a busy machine we tend to get a CPU just when the command blocks, and so see it blocked too often. A
    // serial command can't have been blocked while it ran or waited for a CPU.
    if (static_cast<double>(usage.parallel_time) < kSerialOverlap * static_cast<double>(usage.elapsed)) {
      std::int64_t rest = usage.elapsed - usage.cpu_time;
      for (const auto& [tid, delay] : run_delays) rest -= delay;
      usage.blocked_time = std::clamp<std::int64_t>(rest, 0, usage.blocked_time);
    }
    return {.status = exit->status,
            .usage = usage,
            .span = (exit->time - *started) / 1ns,
            .mean_threads = thread_nanos / static_cast<double>(std::max<std::int64_t>(1, usage.elapsed)),
            .stragglers = remains.stragglers};
  }
};

// Without a length, the turn lasts until the command exits. With one, it also lasts until the run has come as
// far as its rival, so that both do the same part of their work at the same time.
void Scheduler::take_turn(Runner& runner, std::optional<Clock::duration> length,
                          std::int64_t rival_progress) {
  const MeasuredCommand& command = *runner.command;
  const Clock::time_point start = Clock::now();
  if (!runner.started) runner.started = start;
  command.resume();
  Clock::time_point last = start;
  for (Clock::duration look{};;) {
    const std::chrono::microseconds tick(
        std::uniform_int_distribution(kShortestTick.count(), kLongestTick.count())(random_));
    runner.exit =
        command.supervisor().wait_for_exit(last + std::max<Clock::duration>(tick, kTickPerLook * look));
    check_();
    if (runner.exit) return runner.spend(runner.exit->time - last);
    const Clock::time_point now = Clock::now();
    const ThreadStates states = command.observe();
    look = std::min<Clock::duration>(Clock::now() - now, 10us * states.all);
    // It has exited, and the supervisor has yet to say so.
    if (states.all > 0) runner.states = states;
    for (const auto& [tid, delay] : states.run_delays) runner.run_delays[tid] = delay;
    runner.spend(now - std::exchange(last, now));
    const auto over = now - start + kShortestTick / 2 - length.value_or(24h * 365);
    if (over >= (runner.states.runnable > 0 ? 0ms : kLongestBlockedTurn) &&
        runner.progress() >= rival_progress)
      break;
  }
  command.pause();
  runner.spend(Clock::now() - last);
}

MeasuredRun Scheduler::run_alone(const MeasuredCommand& command) {
  Runner runner{&command};
  take_turn(runner, std::nullopt);
  return runner.finish();
}

std::array<MeasuredRun, 2> Scheduler::run_in_turns(const std::array<const MeasuredCommand*, 2>& commands,
                                                   Clock::duration turn) {
  std::array runners{Runner{commands[0]}, Runner{commands[1]}};
  std::size_t side = toss();
  for (take_turn(runners[side], turn); !runners[side].exit;) {
    side = 1 - side;
    take_turn(runners[side], turn, runners[1 - side].progress());
  }
  std::array<MeasuredRun, 2> runs;
  runs[side] = runners[side].finish();
  if (runs[side].status == 0) take_turn(runners[1 - side], std::nullopt);
  runs[1 - side] = runners[1 - side].finish();
  return runs;
}

}  // namespace flamewright
