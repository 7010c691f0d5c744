#include "collector/capture/event_plan.hpp"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/base/time.hpp"
#include "collector/capture/perf_buffer.hpp"
#include "collector/capture/perf_records.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {
namespace {

bool kernel_accepts(const perf_event_attr& attributes) {
  return static_cast<bool>(open_perf_event(attributes, 0, -1));
}

perf_event_attr sampling_event(std::uint64_t config) {
  perf_event_attr attributes = quiet_event();
  attributes.config = config;
  attributes.sample_period = 1;
  attributes.sample_type = perf_record::kSampleBasics;
  attributes.sample_id_all = 1;
  attributes.exclude_idle = 1;
  attributes.exclude_kernel = 0;
  if (!kernel_accepts(attributes)) attributes.exclude_kernel = 1;
  perf_event_attr counting_losses = attributes;
  counting_losses.read_format = PERF_FORMAT_LOST;
  return kernel_accepts(counting_losses) ? counting_losses : attributes;
}

perf_event_attr main_event(const Event& event, std::int64_t frequency_hz, bool with_bpf) {
  if (event.kind == EventKind::probe) return sampling_event(PERF_COUNT_SW_DUMMY);
  perf_event_attr attributes = sampling_event(PERF_COUNT_SW_CPU_CLOCK);
  attributes.config = event.config;
  if (event.kind == EventKind::hardware) {
    attributes.type = PERF_TYPE_HARDWARE;
    attributes.exclude_idle = 0;  // which not every counter can
  }
  if (event.kind == EventKind::clock) {
    // The BPF program tells a CPU that idles from one that handles an interrupt.
    attributes.exclude_idle = with_bpf ? 0 : 1;
    attributes.sample_period = kNanosPerSecond / frequency_hz;
  } else if (event.kind == EventKind::hardware || !with_bpf) {
    attributes.freq = 1;
    attributes.sample_freq = frequency_hz;
  }
  return attributes;
}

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
  attributes.sample_regs_user = Registers::kPerfMask;
  if (options.unwind == UnwindMode::fp) return;
  attributes.sample_type |= PERF_SAMPLE_STACK_USER;
  attributes.exclude_callchain_user = 1;
  attributes.sample_stack_user = std::min<std::size_t>(
      options.max_stack_kib << 10, std::clamp<std::size_t>(buffer_bytes / 64, 8 << 10, 60 << 10));
}

// From Linux 6.12, an inherited event that reads its count stops the swap in all descendants. Before that, an
// event that is not inherited stops it between the thread and its own children.
perf_event_attr swap_guard() {
  perf_event_attr inherited = quiet_event();
  inherited.inherit = 1;
  inherited.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
  return kernel_accepts(inherited) ? inherited : quiet_event();
}

std::vector<PlannedEvent> probe_events(const Event& event, int program) {
  std::uint32_t type = 0;
  if (!absl::SimpleAtoi(read_kernel_file("/sys/bus/event_source/devices/uprobe/type"), &type)) {
    throw Error(event.name, "this kernel has no uprobes", "It must be built with CONFIG_UPROBE_EVENTS.");
  }
  std::vector<PlannedEvent> events;
  for (const ProbeSite& site : event.probe.sites) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = type;
    attributes.config = site.semaphore << 32;
    attributes.uprobe_path = reinterpret_cast<std::uintptr_t>(event.probe.path.c_str());
    attributes.probe_offset = site.offset;
    events.push_back({attributes, program});
  }
  return events;
}

}  // namespace

EventPlan plan_events(const Event& event, const CaptureOptions& options, const BpfSampler* bpf,
                      std::size_t buffer_bytes) {
  EventPlan plan;
  if (options.mode != CaptureMode::off_cpu) {
    const bool programmed = bpf != nullptr && event.kind != EventKind::probe;
    plan.sampling.push_back(
        {main_event(event, options.frequency_hz, bpf != nullptr), programmed ? bpf->event_program() : -1});
  }
  if (bpf == nullptr) {
    add_plain_stacks(plan.sampling.front().attributes, options, buffer_bytes);
  } else if (options.mode != CaptureMode::cpu) {
    plan.sampling.push_back({sampling_event(PERF_COUNT_SW_CONTEXT_SWITCHES), bpf->switch_program()});
  } else if (event.kind == EventKind::probe) {
    plan.probes = probe_events(event, bpf->probe_program());
  }
  add_side_band(plan.sampling.front().attributes);
  if (options.mode != CaptureMode::off_cpu &&
      (event.kind == EventKind::clock || event.kind == EventKind::hardware))
    plan.swap_guard = swap_guard();
  return plan;
}

}  // namespace flamewright
