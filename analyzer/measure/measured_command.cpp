#include "analyzer/measure/measured_command.hpp"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mman.h>

#include <csignal>
#include <ranges>
#include <sstream>
#include <thread>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/process_stat.hpp"
#include "analyzer/base/process_tree.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostThreadsWithDelays = 4;

bool is_runnable(pid_t tid) { return ProcessStat::of_thread(tid).text(ProcessStat::state) == "R"; }

}  // namespace

MeasuredCommand::MeasuredCommand(const std::vector<std::string>& environment)
    : errors_(::memfd_create("errors", MFD_CLOEXEC)) {
  if (!errors_ || ::fcntl(errors_.get(), F_SETFL, O_APPEND) != 0)
    throw system_error(errno, "/bin/sh", "cannot be started");
  {
    const AsRoot root;
    cgroup_ = OwnedCgroup::create();
  }
  supervisor_.emplace(environment, errors_.get(), cgroup_);
  // A cgroup may allow directories and still refuse processes, as in a threaded subtree.
  if (!cgroup_) return;
  const pid_t trial = supervisor_->prepare({":"});
  const bool usable = [&] {
    const AsRoot root;
    return cgroup_->set_frozen(false) && (cgroup_->add(trial) || errno == ESRCH);
  }();
  supervisor_->reap();
  const AsRoot root;
  if (!usable) cgroup_.reset();
}

MeasuredCommand::~MeasuredCommand() {
  supervisor_.reset();
  const AsRoot root;
  cgroup_.reset();
}

void MeasuredCommand::prepare(const ShellCommand& command, std::optional<int> cpu) {
  text_ = command.text;
  if (::ftruncate(errors_.get(), 0) != 0) throw system_error(errno, text_, "cannot be started");
  shell_ = supervisor_->prepare(command);
  if (cgroup_) {
    const AsRoot root;
    if (!cgroup_->add(shell_) && errno != ESRCH)
      throw system_error(errno, cgroup_->path(), "cannot be joined");
  }
  if (cpu) {
    cpu_set_t only{};
    CPU_SET(*cpu, &only);
    ::sched_setaffinity(shell_, sizeof only, &only);
  }
  pause();
  if (cgroup_) cpu_time_before_ = cgroup_->cpu_time();
  supervisor_->release();
}

// The group first, since a signal to a group also reaches a child that is being forked.
void MeasuredCommand::signal_tree(int signal) const {
  ::kill(-shell_, signal);
  const std::vector<std::int32_t> tree = process_tree(supervisor_->pid());
  for (const pid_t pid : tree | std::views::drop(1)) {
    if (::getpgid(pid) != shell_) ::kill(pid, signal);
  }
}

void MeasuredCommand::resume() const {
  if (!cgroup_) return signal_tree(SIGCONT);
  cgroup_->set_frozen(false);
}

void MeasuredCommand::pause() const {
  using namespace std::chrono_literals;
  // Some processes can't be stopped at all, such as one that has become another user.
  const auto deadline = Clock::now() + 1s;
  if (cgroup_) cgroup_->set_frozen(true);
  for (auto step = 20us; Clock::now() < deadline; step = std::min(2 * step, 1'000us)) {
    if (!cgroup_) signal_tree(SIGSTOP);
    std::this_thread::sleep_for(step);
    if (observe().runnable == 0) return;
  }
}

ThreadStates MeasuredCommand::observe() const {
  std::vector<pid_t> tids;
  if (cgroup_) {
    tids = cgroup_->threads();
  } else {
    const std::vector<std::int32_t> tree = process_tree(supervisor_->pid());
    for (const pid_t pid : tree | std::views::drop(1))
      std::ranges::copy(threads_of(pid), std::back_inserter(tids));
  }
  ThreadStates states{.all = tids.size()};
  // Work that passes from one thread to another during a pass can be missed by it.
  for (int pass = 0; pass < (tids.size() > 1 ? 3 : 1) && states.runnable == 0; ++pass) {
    for (auto tid = tids.rbegin(); tid != tids.rend() && states.runnable < 2; ++tid)
      states.runnable += is_runnable(*tid) ? 1 : 0;
  }
  if (tids.size() > kMostThreadsWithDelays) return states;
  for (const pid_t tid : tids) {
    std::istringstream fields(try_read_file(fmt::format("/proc/{0}/task/{0}/schedstat", tid)).value_or(""));
    if (std::int64_t running = 0, delay = 0; fields >> running >> delay)
      states.run_delays.emplace_back(tid, delay);
  }
  return states;
}

std::optional<std::int64_t> MeasuredCommand::cpu_time() const {
  return cgroup_ ? std::optional(cgroup_->cpu_time() - cpu_time_before_) : std::nullopt;
}

Supervisor::Remains MeasuredCommand::finish() const {
  resume();
  // The cgroup also counts children that nobody waited for.
  const std::optional<std::int64_t> counted = cpu_time();
  Supervisor::Remains remains = supervisor_->reap();
  remains.cpu_time = std::max<std::int64_t>(1, counted.value_or(remains.cpu_time));
  return remains;
}

std::string MeasuredCommand::last_errors() const {
  constexpr off_t kBytes = 2'000;
  ::lseek(errors_.get(), std::max<off_t>(0, ::lseek(errors_.get(), 0, SEEK_END) - kBytes), SEEK_SET);
  return std::string(absl::StripAsciiWhitespace(read_to_end(errors_.get())));
}

}  // namespace flamewright
