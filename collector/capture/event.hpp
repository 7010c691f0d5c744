#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "collector/capture/probes.hpp"

namespace flamewright {

enum class EventKind : std::uint8_t {
  clock,     // at a rate, weighed in time
  hardware,  // at a rate, weighed in events
  software,  // each one, unless there are too many
  probe,     // as software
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

struct Event {
  std::string name;
  EventKind kind = EventKind::clock;
  std::uint64_t config = 0;
  ProbeSites probe;
};

// One of named_events(), "uprobe:BINARY:FUNCTION" or "usdt:BINARY:PROVIDER:NAME". A binary is looked for as
// process `pid` sees it, when that is not 0. A counter that this machine lacks gives cpu-clock. Throws Error.
Event parse_event(const std::string& text, std::int32_t pid);

}  // namespace flamewright
