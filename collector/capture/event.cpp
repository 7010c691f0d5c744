#include "collector/capture/event.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "analyzer/base/error.hpp"
#include "collector/capture/perf_buffer.hpp"

namespace flamewright {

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

Event parse_event(const std::string& text, std::int32_t pid) {
  if (text.starts_with("uprobe:") || text.starts_with("usdt:")) {
    return {.name = text, .kind = EventKind::probe, .probe = find_probe(text, pid)};
  }
  for (const NamedEvent& event : named_events()) {
    if (event.name != text) continue;
    const NamedEvent& chosen = is_supported(event) ? event : named_events().front();
    return {.name = std::string(chosen.name), .kind = chosen.kind, .config = chosen.config};
  }
  throw Error("--event", fmt::format("there is no event called '{}'", text),
              "'flamewright record --list-events' shows them all.");
}

}  // namespace flamewright
