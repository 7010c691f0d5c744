#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "collector/capture/event_plan.hpp"
#include "collector/capture/perf_buffer.hpp"
#include "collector/capture/raw_events.hpp"

namespace flamewright {

struct PerfTotals {
  std::int64_t lost = 0;         // records that found a buffer full
  std::int64_t stray = 0;        // samples that missed their BPF program
  std::int64_t throttles = 0;    // times that the kernel paused an event that fired too often
  std::int64_t counted = 0;      // by the first event, sampled or not
  std::int64_t late_probes = 0;  // processes that ran for a moment before they were probed
};

// The perf events on a recording's targets, and the records that they write.
class PerfEvents {
 public:
  PerfEvents(std::deque<PerfBuffer> buffers, EventPlan plan, RawEventSink& sink);

  // These throw Error. Events on a thread are inherited by the threads and processes that it starts.
  // Returns whether any of `tids`, the threads of `pid`, was not sampled yet.
  bool attach_threads(std::int32_t pid, std::span<const std::int32_t> tids, bool from_exec);
  void attach_cgroup(const std::string& folder);
  void attach_machine();

  // Closes the events of processes that have ended: all of them, or up to the first that has not.
  void release_ended(bool all);
  bool empty() const { return attachments_.empty(); }
  void disable();

  // Gives the sink every record up to `time`, oldest first.
  void deliver_until(std::int64_t time);

  const std::deque<PerfBuffer>& buffers() const { return buffers_; }
  const EventPlan& plan() const { return plan_; }
  // As of the last refresh_totals(), which asks every event.
  const PerfTotals& totals() const { return totals_; }
  void refresh_totals();

 private:
  // The events of one thread, of a cgroup or of the machine: plan_.sampling on each CPU in turn.
  using EventSet = std::vector<UniqueFd>;
  struct Tally {
    std::int64_t counted = 0;
    std::int64_t lost = 0;
  };

  EventSet open_set(int target, unsigned long flags, bool from_exec, const std::string& where);
  void detach(std::int32_t pid);
  void probe_process(std::int32_t pid, std::int32_t root);
  void release_ended_probes();
  void add_to_tally(const EventSet& events, Tally& tally) const;
  void deliver(std::span<const std::byte> record);
  void note_fork(const ForkEvent& event);

  std::deque<PerfBuffer> buffers_;
  EventPlan plan_;
  RawEventSink& sink_;
  // By the process that was asked for, or 0 for a cgroup or the machine.
  std::map<std::int32_t, std::vector<EventSet>> attachments_;
  // The same key for each living thread that has events, its own or inherited.
  absl::flat_hash_map<std::int32_t, std::int32_t> roots_;
  struct Probed {
    std::int32_t root = 0;
    EventSet events;
  };
  std::map<std::int32_t, Probed> probes_;  // by process
  std::size_t probes_after_release_ = 0;
  bool probes_everywhere_ = false;
  bool disabled_ = false;
  Tally closed_;
  std::int64_t reported_lost_ = 0;
  PerfTotals totals_;
};

}  // namespace flamewright
