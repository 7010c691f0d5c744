#include "collector/capture/attacher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "collector/machine/cgroups.hpp"
#include "collector/machine/machine.hpp"

namespace flamewright {
namespace {

// The notes on late CPUs and on leavers give these times.
constexpr std::int64_t kNanosBetweenScans = kNanosPerSecond / 2;
constexpr std::int64_t kNanosBetweenLeaverChecks = kNanosPerSecond / 10;

std::string pid_place(std::int32_t pid) { return fmt::format("pid {}", pid); }

void require_reachable(std::int32_t pid) {
  if (!UniqueFd(::open(fmt::format("/proc/{}/maps", pid).c_str(), O_RDONLY | O_CLOEXEC)) && errno == EACCES) {
    throw Error(pid_place(pid), "belongs to another user, or has made itself private",
                "Run the recorder with sudo, or give it CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH too.");
  }
}

}  // namespace

std::vector<std::int32_t> named_processes(const Targets& targets) {
  return targets.name.empty() ? targets.pids : NameFollower(targets.name).find_new();
}

std::int32_t first_process(const Targets& targets) {
  const std::vector<std::int32_t> pids = named_processes(targets);
  const auto running = std::ranges::find_if(pids, is_running);
  return running == pids.end() ? 0 : *running;
}

Attacher::Attacher(Targets targets, PerfEvents& perf, ProfileAssembler& assembler,
                   const EventSources& sources, std::function<void()> catch_up)
    : targets_(std::move(targets)),
      perf_(perf),
      assembler_(assembler),
      sources_(sources),
      catch_up_(std::move(catch_up)) {
  if (targets_.command_pid != 0) {
    attach_command();
    return;
  }
  if (!proc_is_ours()) {
    throw Error("/proc", "is not that of the recorder's PID namespace",
                "Mount it anew, as 'unshare --mount-proc' does.");
  }
  if (targets_.whole_machine) {
    includes_idle_time_ = true;
    perf_.attach_machine();
    for (const auto& source : sources_) source->on_attached(std::nullopt);
  } else if (!targets_.cgroup.empty()) {
    attach_cgroup();
  } else if (!targets_.name.empty()) {
    follower_.emplace(targets_.name);
    follow_name();
  } else if (!targets_.pids.empty()) {
    add_processes(targets_.pids);
  }
}

// A thread's events end before its memory is freed, and fire only after a whole period of its own. Those of a
// cgroup have neither fault. Events that are counted one by one don't need that.
void Attacher::attach_command() {
  const std::int32_t pid = targets_.command_pid;
  assembler_.await_exec(pid);
  if (proc_is_ours()) accounting_.add_command(pid);
  if (!targets_.command_cgroup.empty() && perf_.plan().samples_at_rate() && proc_is_ours()) {
    try {
      perf_.attach_cgroup(targets_.command_cgroup);
      perf_.watch_family(pid);
      command_cgroup_path_ = cgroup_of(pid);
      assembler_.hide_cgroup(command_cgroup_path_);
      return;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what threads then miss shows in the account
    }
  }
  perf_.attach_threads(pid, std::span(&pid, 1), true);
}

void Attacher::attach_cgroup() {
  const std::string directory = cgroup_directory(targets_.cgroup);
  includes_idle_time_ = cgroup_path(directory) == "/";
  perf_.attach_cgroup(directory);
  const std::vector<std::int32_t> members = processes_in_cgroup(directory);
  for (const std::int32_t pid : members) assembler_.seed(pid);
  for (const auto& source : sources_) source->on_attached(members);
}

// False when it has ended.
bool Attacher::attach_process(std::int32_t pid) {
  constexpr int kMostPasses = 8;
  require_reachable(pid);
  bool attached = false;
  // Threads started by one that had no events yet are found by listing again. Those that have inherited
  // theirs are known by their fork records, which must be read after the list.
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const std::vector<std::int32_t> tids = threads_of(pid);
    catch_up_();
    if (!perf_.attach_threads(pid, tids, false)) break;
    if (!std::exchange(attached, true)) assembler_.seed(pid);
    for (const auto& source : sources_) source->on_attached(std::span(&pid, 1));
  }
  return attached || is_running(pid);
}

// For a process that the user did not name by its pid.
void Attacher::attach_or_warn(std::int32_t pid) {
  try {
    attach_process(pid);
  } catch (const Error& error) {
    if (is_running(pid)) warn(error.problem());
  }
}

void Attacher::add_processes(const std::vector<std::int32_t>& ids) {
  std::vector<std::int32_t> added;
  std::vector<std::int32_t> ended;
  for (const std::int32_t id : ids) {
    const std::int32_t pid = process_of(id);
    if (is_running(pid) && attach_process(pid)) {
      added.push_back(pid);
    } else {
      ended.push_back(id);
    }
  }
  const std::string where = fmt::format("pid {}", fmt::join(ended, ", "));
  const std::string remedy = "Pids are those that 'ps' shows where the recorder runs.";
  if (added.empty()) throw Error(where, "no such process", remedy);
  if (!ended.empty()) warn({where, "no such process, so only the others are recorded", remedy});
  take_in(added);
}

// Sees to the descendants of processes that have just been attached to. Those that start from now on inherit.
void Attacher::take_in(const std::vector<std::int32_t>& pids) {
  const std::size_t left_out_before = left_out_.size();
  std::set<std::int32_t> seen{::getpid()};
  for (std::vector<std::int32_t> parents = pids; !parents.empty();) {
    const std::vector<std::int32_t> children = children_of(parents.back());
    parents.pop_back();
    catch_up_();
    for (const std::int32_t child : children) {
      if (!seen.insert(child).second) continue;
      parents.push_back(child);
      if (targets_.children) attach_or_warn(child);
      if (!perf_.has_events(child) && is_running(child)) left_out_.insert(child);
    }
  }
  std::erase_if(left_out_, [this](std::int32_t pid) { return perf_.has_events(pid); });
  if (left_out_.size() > left_out_before) warn(left_out_problem());
  accounting_.add_processes(pids);
}

Problem Attacher::left_out_problem() const {
  const std::int32_t example = *left_out_.begin();
  return {.what = fmt::format(
              "left out {} of the target that started earlier, such as pid {} ({})",
              left_out_.size() == 1 ? "1 child" : with_commas(std::ssize(left_out_)) + " children", example,
              short_name_of(example)),
          .remedy = targets_.children ? "Run the recorder with sudo, or raise its limit on open files."
                                      : fmt::format("Add {} to record them too.", Setting::children)};
}

void Attacher::warn(const Problem& problem) {
  // One of each kind is enough, when a hundred workers are out of reach.
  for (std::vector<Problem>* list : {&warnings_, &profiles_problems_}) {
    if (std::ranges::find(*list, problem.remedy, &Problem::remedy) == list->end()) list->push_back(problem);
  }
}

std::vector<Problem> Attacher::take_profiles_problems() {
  std::vector<Problem> problems = std::exchange(profiles_problems_, {});
  if (!left_out_.empty()) profiles_problems_.push_back(left_out_problem());
  return problems;
}

void Attacher::follow_name() {
  std::vector<std::int32_t> found = follower_ ? follower_->find_new() : std::vector<std::int32_t>();
  if (found.empty()) return;
  catch_up_();
  std::erase_if(found, [this](std::int32_t pid) { return perf_.has_events(pid); });
  for (const std::int32_t pid : found) attach_or_warn(pid);
  std::erase_if(found, [this](std::int32_t pid) { return !perf_.has_events(pid); });
  if (!found.empty()) take_in(found);
}

// 'systemd-run --scope', snaps and container runtimes move a process to another cgroup. From then on its
// threads are followed.
void Attacher::follow_cgroup_leavers() {
  absl::flat_hash_set<std::int32_t> absent = perf_.family();
  for (const std::int32_t pid : processes_in_cgroup(targets_.command_cgroup)) absent.erase(pid);
  catch_up_();
  const auto has_left = [this](std::int32_t pid) {
    return !(cgroup_of(pid) + '/').starts_with(command_cgroup_path_ + '/') && is_running(pid);
  };
  for (const std::int32_t root : absent) {
    if (perf_.family().erase(root) == 0) continue;
    for (const std::int32_t pid : process_tree(root)) {
      if (!has_left(pid) || perf_.has_events(pid)) continue;
      // It has most likely exec'd since.
      assembler_.on_name({.pid = pid, .tid = pid, .name = short_name_of(pid), .exec = true});
      attach_or_warn(pid);
      ++cgroup_leavers_;
    }
  }
}

void Attacher::read_cpu_time() {
  // Reading takes longer the more threads there are, and may cost a thousandth of a CPU.
  constexpr std::int64_t kPauseFactor = 1'000;
  const std::int64_t start = monotonic_now();
  // A child that is left out adds its time to its parent's when it ends.
  accounting_.read(left_out_.empty());
  std::erase_if(left_out_, [](std::int32_t pid) { return process_of(pid) == 0; });
  next_reading_ = start + std::max(kNanosPerSecond / 4, (monotonic_now() - start) * kPauseFactor);
}

void Attacher::follow(std::int64_t now) {
  if (now >= next_scan_) {
    next_scan_ = now + kNanosBetweenScans;
    perf_.follow_cpus();
    follow_name();
  }
  if (!command_cgroup_path_.empty() && now >= next_leaver_check_) {
    next_leaver_check_ = now + kNanosBetweenLeaverChecks;
    follow_cgroup_leavers();
  }
  // A command's time is still known after its end, as that of a child of ours.
  if (targets_.command_pid == 0 && now >= next_reading_) read_cpu_time();
}

}  // namespace flamewright
