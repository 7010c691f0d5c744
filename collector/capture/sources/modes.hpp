#pragma once

#include "collector/capture/sources/event_source.hpp"

namespace flamewright {

// A value of --mode: the sources that it records.
struct CaptureMode {
  std::string_view name;
  // `pid` is a process of the targets, or 0. The first source gives the default metric. Throws Error.
  void (*add_sources)(EventSources& sources, const CaptureOptions& options, std::int32_t pid);
  // When not empty: without BPF the first mode is recorded instead, and this is missing.
  std::string_view lost_without_bpf;
};

std::span<const CaptureMode> capture_modes();

// These throw Error.
const CaptureMode& mode_of(const CaptureOptions& options);
EventSources sources_of(const CaptureOptions& options, std::int32_t pid);

// The sources, each in the file of its name. They throw Error too.

// Counts, weighs or times a uprobe, a USDT probe, a kprobe or a tracepoint.
std::unique_ptr<EventSource> probe_source(const CaptureOptions& options, const EventRequest& request);

// Allocations, and what becomes of them. Probes are placed on the allocator of process `pid`.
std::unique_ptr<EventSource> heap_source(const CaptureOptions& options, std::int32_t pid);

// Time blocked. As part of a `wall` profile also time ready to run, and all of it under a marker.
std::unique_ptr<EventSource> off_cpu_source(const CaptureOptions& options, bool wall);

}  // namespace flamewright
