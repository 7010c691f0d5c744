#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "analyzer/base/error.hpp"
#include "collector/capture/assembler.hpp"
#include "collector/capture/name_follower.hpp"
#include "collector/capture/perf_events.hpp"
#include "collector/capture/scheduler_accounting.hpp"
#include "collector/capture/sources/event_source.hpp"

namespace flamewright {

// Those that Targets::pids or Targets::name gives.
std::vector<std::int32_t> named_processes(const Targets& targets);
// The first of them that is running, or 0.
std::int32_t first_process(const Targets& targets);

// Puts perf events on a recording's targets, keeps them there as processes and CPUs come and go, and knows
// what they leave out.
class Attacher {
 public:
  // `catch_up` delivers all records up to now.
  // Throws Error when none of the targets can be sampled.
  Attacher(Targets targets, PerfEvents& perf, ProfileAssembler& assembler, const EventSources& sources,
           std::function<void()> catch_up);

  // Those that have ended are warnings, unless all have. Throws Error for that, and for one out of reach.
  void add_processes(const std::vector<std::int32_t>& ids);
  // To be called often. Does whichever of its checks is due.
  void follow(std::int64_t now);

  std::vector<Problem> take_warnings() { return std::exchange(warnings_, {}); }
  // What held for some of the time since the last call.
  std::vector<Problem> take_profiles_problems();
  bool leaves_out_children() const { return !left_out_.empty(); }
  std::int64_t cgroup_leavers() const { return cgroup_leavers_; }
  bool includes_idle_time() const { return includes_idle_time_; }

  // Of processes and commands, as of the last reading. 0 for a cgroup or the machine.
  CpuTime cpu_time() const { return accounting_.total(); }
  void read_cpu_time();

 private:
  void attach_command();
  void attach_cgroup();
  bool attach_process(std::int32_t pid);
  void attach_or_warn(std::int32_t pid);
  void take_in(const std::vector<std::int32_t>& pids);
  Problem left_out_problem() const;
  void warn(const Problem& problem);
  void follow_name();
  void follow_cgroup_leavers();

  Targets targets_;
  PerfEvents& perf_;
  ProfileAssembler& assembler_;
  const EventSources& sources_;
  std::function<void()> catch_up_;

  std::optional<NameFollower> follower_;
  std::string command_cgroup_path_;  // as /proc/PID/cgroup gives it; empty unless that cgroup is sampled
  std::set<std::int32_t> left_out_;
  SchedulerAccounting accounting_;
  std::vector<Problem> warnings_;
  std::vector<Problem> profiles_problems_;
  bool includes_idle_time_ = false;
  std::int64_t cgroup_leavers_ = 0;
  std::int64_t next_scan_ = 0;
  std::int64_t next_leaver_check_ = 0;
  std::int64_t next_reading_ = 0;
};

}  // namespace flamewright
