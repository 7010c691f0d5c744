#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "collector/capture/sources/event_source.hpp"

// Samples on one of the kernel's or the CPU's counters.
namespace flamewright {

enum class EventKind : std::uint8_t {
  clock,     // at a rate, weighed in time
  hardware,  // at a rate, weighed in events
  software,  // each one, unless there are too many
};

struct NamedEvent {
  std::string_view name;
  EventKind kind;
  std::uint64_t config;  // perf's number for it
  std::string_view description;
};

// cpu-clock is the first.
std::span<const NamedEvent> named_events();

// Whether this machine can sample on it. Virtual machines often have no hardware counters.
bool is_supported(const NamedEvent& event);

// Of a named event. A counter that this machine lacks gives cpu-clock, whose metric is named after the mode.
// Throws Error.
std::unique_ptr<EventSource> counter_source(const CaptureOptions& options, const EventRequest& request);

}  // namespace flamewright
