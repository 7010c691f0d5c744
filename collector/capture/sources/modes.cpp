#include "collector/capture/sources/modes.hpp"

#include <algorithm>
#include <array>

#include "collector/capture/sources/counter.hpp"

namespace flamewright {
namespace {

// The events that are not named ones, by how they begin.
struct EventFamily {
  std::string_view prefix;
  std::unique_ptr<EventSource> (*source)(const CaptureOptions& options, std::int32_t pid);
};
constexpr auto kEventFamilies =
    std::to_array<EventFamily>({{"uprobe:", probe_source}, {"usdt:", probe_source}});

std::unique_ptr<EventSource> source_of_event(const CaptureOptions& options, std::int32_t pid) {
  for (const EventFamily& family : kEventFamilies) {
    if (options.event.starts_with(family.prefix)) return family.source(options, pid);
  }
  return counter_source(options, options.mode);
}

constexpr auto kModes = std::to_array<CaptureMode>({
    {"cpu", [](auto& sources, auto& options, auto pid) { sources.push_back(source_of_event(options, pid)); }},
    {"off-cpu",
     [](auto& sources, auto& options, auto) { sources.push_back(off_cpu_source(options, false)); }},
    {"wall",
     [](auto& sources, auto& options, auto pid) {
       sources.push_back(source_of_event(options, pid));
       sources.push_back(off_cpu_source(options, true));
     },
     "time off the CPU"},
});

}  // namespace

std::span<const CaptureMode> capture_modes() { return kModes; }

const CaptureMode& mode_of(const CaptureOptions& options) {
  const auto* mode = std::ranges::find(kModes, options.mode, &CaptureMode::name);
  if (mode == kModes.end()) throw Error("--mode", "there is no mode called '" + options.mode + "'");
  return *mode;
}

EventSources sources_of(const CaptureOptions& options, std::int32_t pid) {
  EventSources sources;
  mode_of(options).add_sources(sources, options, pid);
  return sources;
}

}  // namespace flamewright
