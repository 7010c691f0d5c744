#include "collector/capture/assembler.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

#include "analyzer/base/time.hpp"
#include "collector/machine/cgroups.hpp"

namespace flamewright {
namespace {

Metric weight_metric(CaptureMode mode, const Event& event, MetricId samples) {
  const bool timed = event.kind == EventKind::clock;
  return {.name = timed                            ? std::string(mode_name(mode))
                  : event.kind == EventKind::probe ? "calls"
                                                   : event.name,
          .unit = std::string(timed ? kNanosecondsUnit : kCountUnit),
          .sample_count = samples};
}

constexpr MetricId kSamplesMetric{0}, kWeightMetric{1};

}  // namespace

ProfileAssembler::ProfileAssembler(const CaptureOptions& options, const Event& event,
                                   ResolverOptions resolving, std::int64_t start)
    : resolver_(std::move(resolving)), marks_off_cpu_(options.mode == CaptureMode::wall), start_(start) {
  resolver_.add_metric({.name = "samples", .unit = std::string(kCountUnit), .sample_count = kSamplesMetric});
  resolver_.add_metric(weight_metric(options.mode, event, kSamplesMetric));
}

std::string ProfileAssembler::cgroup_label(std::int32_t pid) const {
  const std::string cgroup = cgroup_of(pid);
  return !cgroup.empty() && cgroup == hidden_cgroup_ ? cgroup_of(::getpid()) : cgroup;
}

bool ProfileAssembler::seed(std::int32_t pid) {
  cgroups_[pid] = cgroup_label(pid);
  return resolver_.seed_process(pid);
}

// A process can turn up unannounced: it was there before a whole machine was recorded, or joined a cgroup.
const std::string& ProfileAssembler::meet(std::int32_t pid) {
  if (!cgroups_.contains(pid)) seed(pid);
  return cgroups_[pid];
}

void ProfileAssembler::on_mapping(const MappingEvent& event) {
  meet(event.pid);
  resolver_.on_mapping(event);
}

void ProfileAssembler::on_fork(const ForkEvent& event) {
  std::string cgroup = meet(event.parent_pid);
  cgroups_[event.pid] = std::move(cgroup);
  resolver_.on_fork(event);
}

void ProfileAssembler::on_name(const NameEvent& event) {
  if (event.exec) {
    if (event.pid == awaited_pid_) awaited_pid_ = 0;
    // Launchers move a process into its cgroup between fork and exec.
    std::string cgroup = cgroup_label(event.pid);
    std::string& known = cgroups_[event.pid];
    if (!cgroup.empty()) known = std::move(cgroup);
  }
  meet(event.pid);
  resolver_.on_name(event);
}

void ProfileAssembler::on_exit(const ExitEvent& event) { resolver_.on_exit(event); }

void ProfileAssembler::on_gap() {
  cgroups_.clear();
  awaited_pid_ = 0;  // its exec may be among what was lost
}

UnwoundSample ProfileAssembler::unwind(SampleEvent& sample) {
  sample.cgroup = meet(sample.pid);
  return resolver_.unwind(sample);
}

void ProfileAssembler::add(const UnwoundSample& sample, std::int64_t time, std::int64_t weight) {
  resolver_.add_row(sample, std::array<std::int64_t, 2>{1, weight}, std::max<std::int64_t>(time - start_, 0));
  latest_ = std::max(latest_, time);
  ++samples_;
}

void ProfileAssembler::add_block(const Block& block, std::int64_t time, std::int64_t nanos) {
  add(block.sample, time, nanos);
  if (block.preempted) preempted_nanos_ += nanos;
}

void ProfileAssembler::on_sample(SampleEvent& sample, std::int64_t time, std::int64_t weight) {
  if (is_awaited(sample.pid)) return;
  add(unwind(sample), time, weight);
  event_weight_ += weight;
}

void ProfileAssembler::on_blocked(SampleEvent& sample, std::int64_t time, bool preempted) {
  if (is_awaited(sample.pid)) return;
  if (marks_off_cpu_) sample.marker = kOffCpuMarker;
  blocks_[sample.tid] = {unwind(sample), time, preempted};
}

void ProfileAssembler::on_woken(std::int32_t tid, std::int64_t since, std::int64_t time,
                                std::int64_t blocks) {
  const auto block = blocks_.extract(tid);
  since = std::max(since, start_);
  if (!block || blocks == 0 || time <= since) return;
  add_block(block.mapped(), since, (time - since) * blocks);
  latest_ = std::max(latest_, time);
}

// One cut after they ended, since until then records of them may still be on their way.
void ProfileAssembler::forget_ended_processes() {
  const auto is_gone = [](std::int32_t pid) { return ::kill(pid, 0) != 0 && errno == ESRCH; };
  for (const std::int32_t pid : std::exchange(ended_, {})) {
    if (is_gone(pid)) cgroups_.erase(pid);
  }
  for (const auto& [pid, cgroup] : cgroups_) {
    if (is_gone(pid)) ended_.push_back(pid);
  }
}

UnsymbolizedProfile ProfileAssembler::cut(std::int64_t time) {
  const std::int64_t end = std::max(time, latest_);
  std::vector<UnwoundSample*> still_blocked;
  for (auto& [tid, block] : blocks_) {
    const std::int64_t since = std::max(block.since, start_);
    if (since < time) add_block(block, since, end - since);
    still_blocked.push_back(&block.sample);
  }
  UnsymbolizedProfile profile = resolver_.cut(still_blocked);
  profile.builder().set_default_metric(kWeightMetric);
  profile.metadata().duration = end - std::exchange(start_, end);
  const std::int64_t preempted = std::exchange(preempted_nanos_, 0);
  if (preempted > profile.builder().peek().total(kWeightMetric) / 20) {
    profile.metadata().notes.push_back(
        {"preempted", fmt::format("Of the time off the CPU, {} was spent ready to run: other work had the "
                                  "CPUs, or a quota ran out.",
                                  format_duration(static_cast<double>(preempted)))});
  }
  forget_ended_processes();
  return profile;
}

}  // namespace flamewright
