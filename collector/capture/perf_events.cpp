#include "collector/capture/perf_events.hpp"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "analyzer/base/setting.hpp"
#include "collector/capture/privileges.hpp"
#include "collector/machine/cgroups.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kProbesWorthReleasing = 8;

void attach_program(const UniqueFd& event, int program, const std::string& where) {
  if (program >= 0 && ::ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0) {
    throw system_error(errno, where, "cannot attach the BPF program",
                       fmt::format("{} records without it.", Setting::no_bpf));
  }
}

// With a cookie, the result is a link, which holds the event. Empty for a process that is gone.
UniqueFd open_probe(const PlannedEvent& probe, std::int32_t pid, int any_cpu) {
  const std::string where = pid > 0 ? fmt::format("pid {}", pid) : "";
  UniqueFd event = open_perf_event(probe.attributes, pid, pid > 0 ? -1 : any_cpu);
  if (!event && errno == ESRCH) return {};
  if (!event && errno == EACCES)
    throw Error(where, "this kernel allows probes only with CAP_SYS_ADMIN", "Run it with sudo.");
  if (!event) throw system_error(errno, where, "the probe cannot be placed");
  if (probe.cookie == 0) {
    attach_program(event, probe.program, where);
    return event;
  }
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  options.perf_event.bpf_cookie = probe.cookie;
  const int link = bpf_link_create(probe.program, event.get(), BPF_PERF_EVENT, &options);
  if (link < 0) throw system_error(errno, where, "cannot attach the BPF program");
  return UniqueFd(link);
}

// An event hangs up when its thread has ended, and so has all that inherited from it.
bool has_hung_up(const std::vector<UniqueFd>& events) {
  pollfd status{.fd = events.front().get()};
  return ::poll(&status, 1, 0) == 1 && (status.revents & POLLHUP) != 0;
}

perf_record::Record split_record(std::span<const std::byte> bytes) {
  ByteCursor cursor(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  return {cursor.read<perf_event_header>(), cursor.rest()};
}

}  // namespace

PerfEvents::PerfEvents(std::deque<PerfBuffer> buffers, EventPlan plan, RawEventSink& sink)
    : buffers_(std::move(buffers)), plan_(std::move(plan)), sink_(sink) {
  for (const PlannedEvent& probe : plan_.global_probes)
    global_probes_.push_back(open_probe(probe, -1, buffers_.front().cpu()));
}

// Adds those of one CPU to `events`. False for a thread that is gone.
bool PerfEvents::open_events(const PerfBuffer& buffer, int target, unsigned long flags, bool from_exec,
                             const std::string& where, EventSet& events) {
  const bool one_thread = target > 0 && flags == 0;
  for (auto [attributes, program, cookie] : plan_.sampling) {
    attributes.inherit = one_thread ? 1 : 0;
    attributes.enable_on_exec = from_exec ? 1 : 0;
    UniqueFd event = open_perf_event(attributes, target, buffer.cpu(), flags);
    if (!event && errno == ESRCH) return false;
    if (!event && flags != 0 && (errno == ENOENT || errno == EBADF)) {
      throw Error(where, "perf events can't follow this cgroup",
                  "Name one in the perf_event hierarchy if that is mounted, else in cgroup2. In cgroup2, a "
                  "controller must be enabled in the root's cgroup.subtree_control; systemd does that.");
    }
    if (!event) throw perf_refusal(errno, where, !one_thread);
    attach_program(event, program, where);
    if (::ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, buffer.descriptor()) != 0) {
      throw perf_refusal(errno, where, !one_thread);
    }
    if (!from_exec && ::ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0)
      throw system_error(errno, where, "sampling cannot be started");
    events.push_back(std::move(event));
  }
  return true;
}

// A probe fires in every thread that shares the memory of `pid`; -1 is every process.
void PerfEvents::probe_process(std::int32_t pid, std::int32_t root) {
  if (plan_.probes.empty()) return;
  EventSet events;
  for (const PlannedEvent& probe : plan_.probes) {
    if (!events.emplace_back(open_probe(probe, pid, buffers_.front().cpu()))) return;
  }
  probes_[pid] = {root, std::move(events)};
}

bool PerfEvents::attach_threads(std::int32_t pid, std::span<const std::int32_t> tids, bool from_exec) {
  bool found = false;
  for (const std::int32_t tid : tids) {
    if (roots_.contains(tid)) continue;
    UniqueFd guard = plan_.swap_guard ? open_perf_event(*plan_.swap_guard, tid, -1) : UniqueFd();
    EventSet events;
    const auto open_on = [&](const PerfBuffer& buffer) {
      return open_events(buffer, tid, 0, from_exec, fmt::format("pid {}", pid), events);
    };
    if (!std::ranges::all_of(buffers_, open_on)) continue;
    attachments_[pid].sets.push_back(std::move(events));
    attachments_[pid].swap_guards.push_back(std::move(guard));
    roots_[tid] = pid;
    found = true;
  }
  if (found && !probes_.contains(pid)) probe_process(pid, pid);
  return found;
}

void PerfEvents::open_on_cpu(PerCpu& target, const PerfBuffer& buffer) {
  PerCpu::OnCpu opened;
  open_events(buffer, target.cgroup.get(), target.cgroup ? PERF_FLAG_PID_CGROUP : 0, false, target.where,
              opened.events);
  perf_event_attr clock = quiet_event();
  clock.disabled = 0;
  clock.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
  opened.clock = open_perf_event(clock, -1, buffer.cpu());
  target.cpus[buffer.cpu()] = std::move(opened);
}

void PerfEvents::attach_per_cpu(PerCpu target) {
  for (const PerfBuffer& buffer : buffers_) open_on_cpu(target, buffer);
  per_cpu_ = std::move(target);
}

void PerfEvents::attach_cgroup(const std::string& directory) {
  UniqueFd cgroup(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!cgroup) throw system_error(errno, directory, "cannot be opened");
  attach_per_cpu({.cgroup = std::move(cgroup), .where = directory});
  if (plan_.probes.empty()) return;
  for (const std::int32_t pid : processes_in_cgroup(directory)) probe_process(pid, 0);
}

void PerfEvents::attach_machine() {
  attach_per_cpu({.where = "the whole machine"});
  probe_process(-1, 0);
  probes_everywhere_ = true;
}

// A CPU may also have gone and come back since the last call, as all but one do when the machine sleeps.
void PerfEvents::close_stopped_cpus(const std::vector<int>& online) {
  if (!per_cpu_) return;
  for (auto entry = per_cpu_->cpus.begin(); entry != per_cpu_->cpus.end();) {
    auto& [cpu, opened] = *entry;
    std::array<std::int64_t, 2> count_and_time{};
    const bool stopped = ::read(opened.clock.get(), count_and_time.data(), sizeof count_and_time) > 0 &&
                         std::exchange(opened.enabled, count_and_time[1]) == count_and_time[1];
    if (stopped || !std::ranges::binary_search(online, cpu)) {
      add_to_tally(opened.events, closed_);
      entry = per_cpu_->cpus.erase(entry);
    } else {
      ++entry;
    }
  }
}

// False when it was sampled already.
bool PerfEvents::sample_cpu(int cpu) {
  const auto known = std::ranges::find(buffers_, cpu, &PerfBuffer::cpu);
  const bool is_new = known == buffers_.end();
  const PerfBuffer& buffer =
      is_new ? buffers_.emplace_back(cpu, buffers_.front().size(), !plan_.probes.empty()) : *known;
  // A thread's events outlast a CPU's time offline. New ones reach no thread that exists, so each gets its
  // own.
  if (is_new) {
    for (const auto& [tid, root] : roots_) {
      if (EventSet events; open_events(buffer, tid, 0, false, fmt::format("pid {}", root), events))
        attachments_[root].sets.push_back(std::move(events));
    }
  }
  if (!per_cpu_ || per_cpu_->cpus.contains(cpu)) return is_new;
  open_on_cpu(*per_cpu_, buffer);
  return true;
}

void PerfEvents::follow_cpus() {
  const std::vector<int> online = online_cpus();
  close_stopped_cpus(online);
  for (const int cpu : online) {
    try {
      if (!sample_cpu(cpu)) continue;
      ++totals_.late_cpus;
      sink_.on_gap();
    } catch (const Error&) {
      ++totals_.failed_cpus;
    }
  }
}

void PerfEvents::detach(std::int32_t pid) {
  const auto attachment = attachments_.find(pid);
  if (attachment == attachments_.end()) return;
  for (const EventSet& events : attachment->second.sets) add_to_tally(events, closed_);
  attachments_.erase(attachment);
  absl::erase_if(roots_, [pid](const auto& entry) { return entry.second == pid; });
  std::erase_if(probes_, [pid](const auto& entry) { return entry.second.root == pid; });
}

void PerfEvents::release_ended(bool all) {
  std::vector<std::int32_t> ended;
  for (const auto& [pid, attachment] : attachments_) {
    if (std::ranges::all_of(attachment.sets, has_hung_up)) {
      ended.push_back(pid);
    } else if (!all) {
      break;
    }
  }
  for (const std::int32_t pid : ended) detach(pid);
  if (all) release_ended_probes();
}

void PerfEvents::release_ended_probes() {
  std::erase_if(probes_, [](const auto& entry) { return entry.first > 0 && process_of(entry.first) == 0; });
  probes_after_release_ = probes_.size();
}

void PerfEvents::for_each_set(const std::function<void(const EventSet&)>& visit) const {
  for (const auto& [pid, attachment] : attachments_) std::ranges::for_each(attachment.sets, visit);
  if (!per_cpu_) return;
  for (const auto& [cpu, opened] : per_cpu_->cpus) visit(opened.events);
}

void PerfEvents::disable() {
  for_each_set([](const EventSet& events) {
    for (const UniqueFd& event : events) ::ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
  });
  global_probes_.clear();
  disabled_ = true;
}

void PerfEvents::add_to_tally(const EventSet& events, Tally& tally) const {
  for (std::size_t at = 0; at < events.size(); at += plan_.sampling.size()) {
    std::array<std::int64_t, 2> values{};  // the second stays 0 on kernels that don't count losses
    if (::read(events[at].get(), values.data(), sizeof values) <= 0) continue;
    tally.counted += values[0];
    tally.lost += values[1];
  }
}

// The kernel writes a record of losses only once there is room again, so the last are found by asking. Newer
// kernels count missed periods in the same figure, and only a full buffer tells the two apart.
void PerfEvents::refresh_totals() {
  Tally tally = closed_;
  for_each_set([&](const EventSet& events) { add_to_tally(events, tally); });
  totals_.counted = tally.counted;
  if (std::ranges::any_of(buffers_, &PerfBuffer::may_have_unreported_losses))
    totals_.lost = std::max(totals_.lost, tally.lost - totals_.missed_periods);
  totals_.missed_periods = std::max(totals_.missed_periods, tally.lost - totals_.lost);
}

void PerfEvents::deliver_until(std::int64_t time) {
  for (;;) {
    PerfBuffer* oldest = nullptr;
    std::int64_t oldest_time = time;
    for (PerfBuffer& buffer : buffers_) {
      const auto record = buffer.front();
      if (record.empty()) continue;
      // All our events have their times in the same place.
      const auto written = static_cast<std::int64_t>(
          time_of(split_record(record), plan_.sampling.front().attributes).value_or(0));
      if (written > oldest_time) continue;
      oldest = &buffer;
      oldest_time = written;
    }
    if (oldest == nullptr) return;
    deliver(split_record(oldest->front()), oldest_time);
    oldest->pop();
  }
}

void PerfEvents::note_fork(const ForkEvent& event) {
  const auto parent = roots_.find(event.parent_tid);
  const std::int32_t root = parent == roots_.end() ? 0 : parent->second;
  if (root != 0) roots_[event.tid] = root;
  if (family_.contains(event.parent_pid)) family_.insert(event.pid);
  if (plan_.probes.empty() || probes_everywhere_ || event.pid == event.parent_pid) return;
  // A build forks thousands of times, and each child costs a descriptor for each probe.
  if (probes_.size() >= 2 * probes_after_release_ + kProbesWorthReleasing) release_ended_probes();
  if (!disabled_) probe_process(event.pid, root);
  ++totals_.late_probes;
}

void PerfEvents::deliver(const perf_record::Record& record, std::int64_t time) {
  const PlannedEvent& first = plan_.sampling.front();
  switch (record.header.type) {
    case PERF_RECORD_MMAP2:
      return sink_.on_mapping(perf_record::mapping(record));
    case PERF_RECORD_COMM:
      return sink_.on_name(perf_record::name(record));
    case PERF_RECORD_FORK:
      note_fork(perf_record::task(record));
      return sink_.on_fork(perf_record::task(record));
    case PERF_RECORD_EXIT: {
      const ForkEvent ended = perf_record::task(record);
      roots_.erase(ended.tid);
      family_.erase(ended.tid);
      return sink_.on_exit({.pid = ended.pid, .tid = ended.tid});
    }
    case PERF_RECORD_LOST:
      reported_lost_ += static_cast<std::int64_t>(perf_record::lost(record));
      totals_.lost = std::max(totals_.lost, reported_lost_);
      return sink_.on_gap();
    case PERF_RECORD_THROTTLE:
      ++totals_.throttles;
      return;
    case PERF_RECORD_SAMPLE:
      // A thread that started between an event's opening and its program's attachment has no program.
      if (first.program >= 0) {
        ++totals_.stray;
      } else if (sample_.parse(record, first.attributes, architecture_)) {
        sink_.on_sample(sample_.where, time, static_cast<std::int64_t>(sample_.period));
      }
      return;
    default:
      return;
  }
}

}  // namespace flamewright
