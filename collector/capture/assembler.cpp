#include "collector/capture/assembler.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <vector>

#include "collector/machine/cgroups.hpp"

namespace flamewright {
namespace {

constexpr MetricId kSamplesMetric{0}, kWeightMetric{1};

}  // namespace

ProfileAssembler::ProfileAssembler(ResolverOptions resolving, std::int64_t start)
    : resolver_(std::move(resolving)), start_(start) {
  metric({"samples", std::string(kCountUnit)});
}

MetricId ProfileAssembler::metric(Metric wanted, SampleCount count) {
  if (const auto known = resolver_.profile().builder().peek().find_metric(wanted.name)) return *known;
  if (count == SampleCount::shared) wanted.sample_count = kSamplesMetric;
  if (count == SampleCount::own) {
    wanted.sample_count = static_cast<MetricId>(row_.size());
    metric({wanted.name + " samples", std::string(kCountUnit), 0, wanted.sample_count}, SampleCount::none);
  }
  row_.push_back(0);
  totals_.push_back(0);
  return resolver_.add_metric(std::move(wanted));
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
    if (program_end_) program_end_(event.pid, true);
    // Launchers move a process into its cgroup between fork and exec.
    std::string cgroup = cgroup_label(event.pid);
    std::string& known = cgroups_[event.pid];
    if (!cgroup.empty()) known = std::move(cgroup);
  }
  meet(event.pid);
  resolver_.on_name(event);
}

void ProfileAssembler::on_exit(const ExitEvent& event) {
  if (resolver_.on_exit(event) && program_end_) program_end_(event.pid, false);
}

void ProfileAssembler::on_gap() {
  cgroups_.clear();
  awaited_pid_ = 0;  // its exec may be among what was lost
}

std::optional<UnwoundSample> ProfileAssembler::unwind(SampleEvent& sample) {
  if (awaited_pid_ != 0 && sample.pid == awaited_pid_) return std::nullopt;
  sample.cgroup = meet(sample.pid);
  return resolver_.unwind(sample);
}

void ProfileAssembler::add_row(const UnwoundSample& sample, std::int64_t time,
                               std::initializer_list<MetricValue> values, std::int64_t samples,
                               LabelSetId labels) {
  UnsymbolizedProfile& profile = resolver_.profile();
  std::ranges::fill(row_, 0);
  const Metric& first = profile.builder().peek().metric(values.begin()->metric);
  row_[index_of(first.sample_count.value_or(kSamplesMetric))] = samples;
  for (const auto& [metric, value] : values) totals_[index_of(metric)] += row_[index_of(metric)] = value;
  profile.add_row(sample, row_, std::max<std::int64_t>(time - start_, 0), samples, labels);
  extend_to(time);
  samples_ += samples;
}

void ProfileAssembler::add_sample(SampleEvent& sample, MetricId metric, std::int64_t time,
                                  std::int64_t weight) {
  const auto unwound = unwind(sample);
  if (!unwound) return;
  add_row(*unwound, time, {{metric, weight}});
  if (metric == kWeightMetric) event_weight_ += weight;
}

void ProfileAssembler::on_sample(SampleEvent& sample, std::int64_t time, std::int64_t weight) {
  add_sample(sample, kWeightMetric, time, weight);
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

UnsymbolizedProfile ProfileAssembler::so_far(std::int64_t now) {
  UnsymbolizedProfile profile = resolver_.profile();
  // Live bytes are known only at a cut, so a heap profile shows what was allocated.
  const auto allocated = profile.builder().peek().find_metric("alloc_space");
  profile.builder().set_default_metric(allocated.value_or(kWeightMetric));
  profile.metadata().duration = std::max(now, latest_) - start_;
  return profile;
}

UnsymbolizedProfile ProfileAssembler::cut(const ProfileCut& cut) {
  UnsymbolizedProfile profile = resolver_.cut(cut.still_needed);
  profile.builder().set_default_metric(kWeightMetric);
  profile.metadata().duration = cut.end - std::exchange(start_, cut.end);
  std::ranges::copy(cut.notes, std::back_inserter(profile.metadata().notes));
  std::ranges::fill(totals_, 0);
  forget_ended_processes();
  return profile;
}

}  // namespace flamewright
