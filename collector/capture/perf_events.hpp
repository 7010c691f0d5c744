#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/perf_record.hpp"
#include "collector/capture/event_plan.hpp"
#include "collector/capture/perf_buffer.hpp"
#include "collector/capture/raw_events.hpp"

namespace flamewright {

struct PerfTotals {
  std::int64_t lost = 0;            // records that found a buffer full
  std::int64_t missed_periods = 0;  // that passed without an interrupt, on kernels that count them
  std::int64_t stray = 0;           // samples that missed their BPF program
  std::int64_t throttles = 0;       // times that the kernel paused an event that fired too often
  std::int64_t counted = 0;         // by the first event, sampled or not
  std::int64_t late_probes = 0;     // processes that ran for a moment before they were probed
  std::int64_t late_cpus = 0;    // times that a CPU came online, and ran for a moment before it was sampled
  std::int64_t failed_cpus = 0;  // attempts to sample such a CPU that failed
};

// The perf events on a recording's targets, and the records that they write.
class PerfEvents {
 public:
  PerfEvents(std::deque<PerfBuffer> buffers, EventPlan plan, RawEventSink& sink);

  // These throw Error. Events on a thread are inherited by the threads and processes that it starts.
  // Returns whether any of `tids`, the threads of `pid`, was not sampled yet.
  bool attach_threads(std::int32_t pid, std::span<const std::int32_t> tids, bool from_exec);
  void attach_cgroup(const std::string& directory);
  void attach_machine();
  bool has_events(std::int32_t tid) const { return roots_.contains(tid); }
  bool follows_threads() const { return !per_cpu_; }

  // Opens events on the CPUs that have come online since the last call.
  void follow_cpus();

  // After watch_family(), that process and the descendants whose fork has been reported, but not their exit.
  void watch_family(std::int32_t pid) { family_ = {pid}; }
  absl::flat_hash_set<std::int32_t>& family() { return family_; }

  // Closes the events of processes that have ended: all of them, or up to the first that has not.
  void release_ended(bool all);
  bool empty() const { return attachments_.empty() && !per_cpu_; }
  void disable();

  // Gives the sink every record up to `time`, oldest first.
  void deliver_until(std::int64_t time);

  const std::deque<PerfBuffer>& buffers() const { return buffers_; }
  const EventPlan& plan() const { return plan_; }
  // As of the last refresh_totals(), which asks every event. Deliver the records first.
  const PerfTotals& totals() const { return totals_; }
  void refresh_totals();

 private:
  // plan_.sampling, on one CPU or on several in turn.
  using EventSet = std::vector<UniqueFd>;
  struct Tally {
    std::int64_t counted = 0;
    std::int64_t lost = 0;
  };

  // What is on the threads of one process that was asked for.
  struct Attachment {
    std::vector<EventSet> sets;
    std::vector<UniqueFd> swap_guards;
  };
  // The events of a cgroup or of the machine. The kernel stops them for good when their CPU goes offline.
  struct PerCpu {
    struct OnCpu {
      EventSet events;
      UniqueFd clock;  // its enabled time stops with them
      std::int64_t enabled = -1;
    };
    UniqueFd cgroup;  // empty for the machine
    std::string where;
    std::map<int, OnCpu> cpus;
  };

  bool open_events(const PerfBuffer& buffer, int target, unsigned long flags, bool from_exec,
                   const std::string& where, EventSet& events);
  void attach_per_cpu(PerCpu target);
  void open_on_cpu(PerCpu& target, const PerfBuffer& buffer);
  void close_stopped_cpus(const std::vector<int>& online);
  bool sample_cpu(int cpu);
  void for_each_set(const std::function<void(const EventSet&)>& visit) const;
  void detach(std::int32_t pid);
  void probe_process(std::int32_t pid, std::int32_t root);
  void release_ended_probes();
  void add_to_tally(const EventSet& events, Tally& tally) const;
  void deliver(const perf_record::Record& record, std::int64_t time);
  void note_fork(const ForkEvent& event);

  std::deque<PerfBuffer> buffers_;
  EventPlan plan_;
  RawEventSink& sink_;
  const Architecture* architecture_ = host_architecture();
  perf_record::Sample sample_;
  std::optional<PerCpu> per_cpu_;
  absl::flat_hash_set<std::int32_t> family_;
  std::map<std::int32_t, Attachment> attachments_;  // by process
  // The same key for each living thread that has events, its own or inherited.
  absl::flat_hash_map<std::int32_t, std::int32_t> roots_;
  struct Probed {
    std::int32_t root = 0;
    EventSet events;
  };
  std::map<std::int32_t, Probed> probes_;  // by process
  EventSet global_probes_;
  std::size_t probes_after_release_ = 0;
  bool probes_everywhere_ = false;
  bool disabled_ = false;
  Tally closed_;
  std::int64_t reported_lost_ = 0;
  PerfTotals totals_;
};

}  // namespace flamewright
