#include "collector/capture/sources/counter.hpp"

#include <fmt/format.h>
#include <sampler.skel.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/time.hpp"
#include "collector/capture/perf_buffer.hpp"

namespace flamewright {
namespace {

// From Linux 6.12, an inherited event that reads its count stops the swap in all descendants. Before that, an
// event that is not inherited stops it between the thread and its own children.
perf_event_attr swap_guard() {
  perf_event_attr inherited = quiet_event();
  inherited.inherit = 1;
  inherited.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
  return kernel_accepts(inherited) ? inherited : quiet_event();
}

class CounterSource final : public EventSource {
 public:
  CounterSource(const CaptureOptions& options, const NamedEvent& event, const EventRequest& request)
      : EventSource(options, {.event = std::string(event.name), .metric = std::string(event.name)},
                    request.index),
        event_(event) {
    if (event.kind != EventKind::software) traits_.expected_rate = options.frequency_hz;
    if (event.kind == EventKind::clock) {
      traits_.metric = options.mode;
      traits_.unit = kNanosecondsUnit;
      traits_.samples_cpu_time = true;
    }
    if (options.events.size() > 1) traits_.needs_bpf = fmt::format("more than one {}", Setting::event);
    if (event.name != request.event) {
      traits_.caveat = {
          .what =
              fmt::format("this machine has no '{}' counter, so CPU time is sampled instead", request.event),
          .remedy = "In a virtual machine, counters need the host's PMU passed through."};
    }
  }

  void configure(sampler_bpf& programs) const override {
    bpf_program__set_autoload(program_in(programs), true);
    if (event_.kind == EventKind::software) thin_events(programs);
  }

  void plan(EventPlan& plan, const sampler_bpf* programs) const override {
    perf_event_attr attributes = sampling_event(PERF_COUNT_SW_CPU_CLOCK);
    attributes.config = event_.config;
    if (event_.kind == EventKind::hardware) {
      attributes.type = PERF_TYPE_HARDWARE;
      attributes.exclude_idle = 0;  // which not every counter can
    }
    if (event_.kind == EventKind::clock) {
      // The BPF program tells a CPU that idles from one that handles an interrupt.
      attributes.exclude_idle = programs != nullptr ? 0 : 1;
      attributes.sample_period = kNanosPerSecond / options_.frequency_hz;
    } else if (event_.kind == EventKind::hardware || programs == nullptr) {
      attributes.freq = 1;
      attributes.sample_freq = options_.frequency_hz;
    }
    plan.sampling.push_back({attributes, programs != nullptr ? bpf_program__fd(program_in(*programs)) : -1});
    if (event_.kind != EventKind::software) plan.swap_guard = swap_guard();
  }

 private:
  bpf_program* program_in(const sampler_bpf& programs) const {
    const auto& all = programs.progs;
    return std::array{all.on_counter_0, all.on_counter_1, all.on_counter_2, all.on_counter_3}.at(index_);
  }

  const NamedEvent& event_;
};

}  // namespace

std::span<const NamedEvent> named_events() {
  using enum EventKind;
  static constexpr auto kEvents = std::to_array<NamedEvent>({
      {"cpu-clock", clock, PERF_COUNT_SW_CPU_CLOCK, "time on a CPU"},
      {"page-faults", software, PERF_COUNT_SW_PAGE_FAULTS, "touches of memory that was not mapped in"},
      {"minor-faults", software, PERF_COUNT_SW_PAGE_FAULTS_MIN, "page faults served from memory"},
      {"major-faults", software, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "page faults that waited for a disk"},
      {"context-switches", software, PERF_COUNT_SW_CONTEXT_SWITCHES, "times that a thread left a CPU"},
      {"cpu-migrations", software, PERF_COUNT_SW_CPU_MIGRATIONS, "times that a thread changed CPU"},
      {"cycles", hardware, PERF_COUNT_HW_CPU_CYCLES, "CPU cycles"},
      {"instructions", hardware, PERF_COUNT_HW_INSTRUCTIONS, "instructions retired"},
      {"cache-references", hardware, PERF_COUNT_HW_CACHE_REFERENCES, "uses of the last-level cache"},
      {"cache-misses", hardware, PERF_COUNT_HW_CACHE_MISSES, "misses of the last-level cache"},
      {"branches", hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches retired"},
      {"branch-misses", hardware, PERF_COUNT_HW_BRANCH_MISSES, "branches mispredicted"},
  });
  return kEvents;
}

bool is_supported(const NamedEvent& event) {
  if (event.kind != EventKind::hardware) return true;
  perf_event_attr attributes = quiet_event();
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.config = event.config;
  attributes.sample_period = 1'000'000;
  // A refusal says nothing of the hardware, and is explained when the event is opened in earnest.
  return open_perf_event(attributes, 0, -1) || errno == EACCES || errno == EPERM;
}

std::unique_ptr<EventSource> counter_source(const CaptureOptions& options, const EventRequest& request) {
  const auto events = named_events();
  const auto event = std::ranges::find(events, request.event, &NamedEvent::name);
  if (event == events.end()) {
    throw Error(fmt::to_string(Setting::event), fmt::format("there is no event called '{}'", request.event),
                fmt::format("{} shows them all.", Setting::list_events));
  }
  const bool supported = is_supported(*event);
  if (!supported && options.events.size() > 1)
    throw Error(request.event, "this machine has no such counter",
                fmt::format("{} shows those that it has.", Setting::list_events));
  return std::make_unique<CounterSource>(options, supported ? *event : events.front(), request);
}

}  // namespace flamewright
