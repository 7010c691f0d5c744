#include "collector/capture/event_plan.hpp"

#include <algorithm>

#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/architectures.hpp"
#include "collector/capture/perf_buffer.hpp"

namespace flamewright {
namespace {

void add_side_band(perf_event_attr& attributes) {
  attributes.mmap = 1;
  attributes.mmap2 = 1;
  attributes.comm = 1;
  attributes.comm_exec = 1;
  attributes.task = 1;
  perf_event_attr with_build_ids = quiet_event();
  with_build_ids.build_id = 1;
  attributes.build_id = kernel_accepts(with_build_ids) ? 1 : 0;
}

// Every sample takes the room of the largest, and a record must fit 64 KiB.
void add_plain_stacks(perf_event_attr& attributes, const CaptureOptions& options, std::size_t buffer_bytes) {
  attributes.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
  attributes.exclude_callchain_kernel = attributes.exclude_kernel;
  attributes.sample_regs_user = host_architecture()->perf_registers;
  if (options.unwind == UnwindMode::fp) return;
  attributes.sample_type |= PERF_SAMPLE_STACK_USER;
  attributes.exclude_callchain_user = 1;
  attributes.sample_stack_user = std::min<std::size_t>(
      options.max_stack_kib << 10, std::clamp<std::size_t>(buffer_bytes / 64, 8 << 10, 60 << 10));
}

}  // namespace

bool kernel_accepts(const perf_event_attr& attributes) {
  return static_cast<bool>(open_perf_event(attributes, 0, -1));
}

perf_event_attr sampling_event(std::uint64_t config) {
  perf_event_attr attributes = quiet_event();
  attributes.config = config;
  attributes.sample_period = 1;
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
  attributes.sample_id_all = 1;
  attributes.exclude_idle = 1;
  attributes.exclude_kernel = 0;
  if (!kernel_accepts(attributes)) attributes.exclude_kernel = 1;
  perf_event_attr counting_losses = attributes;
  counting_losses.read_format = PERF_FORMAT_LOST;
  return kernel_accepts(counting_losses) ? counting_losses : attributes;
}

void EventPlan::complete(const CaptureOptions& options, std::size_t buffer_bytes) {
  if (sampling.empty()) {
    sampling.push_back({sampling_event(PERF_COUNT_SW_DUMMY)});
  } else if (sampling.front().program < 0) {
    add_plain_stacks(sampling.front().attributes, options, buffer_bytes);
  }
  add_side_band(sampling.front().attributes);
}

}  // namespace flamewright
