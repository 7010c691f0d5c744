#include "collector/capture/sources/modes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/base/setting.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/probe_spec.hpp"
#include "collector/capture/sources/counter.hpp"

namespace flamewright {
namespace {

void add_events(EventSources& sources, const CaptureOptions& options, std::int32_t pid) {
  if (options.events.size() > FW_SOURCES)
    throw Error(fmt::to_string(Setting::event), fmt::format("a recording takes at most {}", int{FW_SOURCES}),
                "Record the others apart.");
  if (options.events.empty()) sources.push_back(counter_source(options, {"cpu-clock"}));
  for (const std::string& event : options.events) {
    if (std::ranges::count(options.events, event) > 1) throw Error(event, "is given twice");
    const EventRequest request{event, static_cast<std::uint16_t>(sources.size()), pid};
    sources.push_back(is_probe(event) ? probe_source(options, request) : counter_source(options, request));
  }
}

constexpr auto kModes = std::to_array<CaptureMode>({
    {"cpu", add_events},
    {"off-cpu",
     [](auto& sources, auto& options, auto) { sources.push_back(off_cpu_source(options, false)); }},
    {"wall",
     [](auto& sources, auto& options, auto pid) {
       add_events(sources, options, pid);
       sources.push_back(off_cpu_source(options, true));
     },
     "time off the CPU"},
    {"heap", [](auto& sources, auto& options, auto pid) { sources.push_back(heap_source(options, pid)); }},
});

void refuse_flags_of_other_modes(const CaptureOptions& options) {
  const bool heap = options.mode == "heap", waits = options.mode == "off-cpu" || options.mode == "wall";
  const auto is_other = [](const std::string& event) { return event != "cpu-clock"; };
  if ((heap || waits) && std::ranges::any_of(options.events, is_other)) {
    throw Error(fmt::to_string(Setting::event),
                fmt::format("can't be combined with {} {}, which measures {}", Setting::mode, options.mode,
                            heap ? "memory" : "time"));
  }
  if (options.wakers && !waits)
    throw Error(fmt::to_string(Setting::wakers), "takes a mode that records waits",
                fmt::format("Add {} wall or {} off-cpu.", Setting::mode, Setting::mode));
  if (options.heap.interval != 0 && !heap)
    throw Error(fmt::to_string(Setting::heap_interval), "is for heap profiles",
                fmt::format("Add {} heap.", Setting::mode));
}

}  // namespace

std::span<const CaptureMode> capture_modes() { return kModes; }

const CaptureMode& mode_of(const CaptureOptions& options) {
  const auto* mode = std::ranges::find(kModes, options.mode, &CaptureMode::name);
  if (mode == kModes.end())
    throw Error(fmt::to_string(Setting::mode), "there is no mode called '" + options.mode + "'");
  return *mode;
}

EventSources sources_of(const CaptureOptions& options, std::int32_t pid) {
  refuse_flags_of_other_modes(options);
  EventSources sources;
  mode_of(options).add_sources(sources, options, pid);
  return sources;
}

}  // namespace flamewright
