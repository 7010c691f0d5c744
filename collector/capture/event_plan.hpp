#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <vector>

#include "collector/capture/options.hpp"

namespace flamewright {

struct PlannedEvent {
  perf_event_attr attributes{};
  int program = -1;          // the BPF program that takes its samples; without one the kernel writes them
  std::uint64_t cookie = 0;  // for the program of a probe
};

// The perf events that a recording takes. Those of a probe point into its source.
struct EventPlan {
  // For each thread on each CPU. The first also reports mappings, forks and names.
  std::vector<PlannedEvent> sampling;
  // For each process. They must not be inherited: the kernel would look for the file's name in the memory
  // of whoever forks, and fail the fork.
  std::vector<PlannedEvent> probes;
  // Placed once. They fire in every process, and their programs know which to pass over.
  std::vector<PlannedEvent> global_probes;
  // For each thread, when sampling at a rate. Switching between two tasks whose events are all copies of the
  // same ones, the kernel swaps the events, and a brief child then exits with its parent's half-run period.
  // This event counts nothing, but rules the swap out.
  std::optional<perf_event_attr> swap_guard;

  // Once every source has added its events: has the first report the side band, and stacks unless a program
  // does. Those go into buffers of `buffer_bytes`.
  void complete(const CaptureOptions& options, std::size_t buffer_bytes);

  bool samples_at_rate() const { return swap_guard.has_value(); }
  bool samples_kernel() const { return sampling.front().attributes.exclude_kernel == 0; }
};

// A software event that samples each occurrence, in the kernel too if that is allowed.
perf_event_attr sampling_event(std::uint64_t config);
bool kernel_accepts(const perf_event_attr& attributes);

}  // namespace flamewright
