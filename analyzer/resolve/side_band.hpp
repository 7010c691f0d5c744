#pragma once

#include <linux/perf_event.h>

#include <string_view>

#include "analyzer/resolve/events.hpp"

// The kernel's records of mappings, forks and names, from a live perf buffer or from perf.data.
// `body` is what follows the header.
namespace flamewright::side_band {

// PERF_RECORD_MMAP or MMAP2. One that is cut short counts as not executable.
MappingEvent mapping(const perf_event_header& header, std::string_view body);
// PERF_RECORD_FORK or EXIT.
ForkEvent task(std::string_view body);
// PERF_RECORD_COMM.
NameEvent name(const perf_event_header& header, std::string_view body);

}  // namespace flamewright::side_band
