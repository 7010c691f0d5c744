#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "analyzer/resolve/events.hpp"

// The records of our own perf events, whose samples start with kSampleBasics.
namespace flamewright::perf_record {

inline constexpr std::uint64_t kSampleBasics = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;

using Bytes = std::span<const std::byte>;

struct Sample {
  SampleEvent event;  // with views into the record
  std::int64_t period = 0;
};

std::uint32_t type(Bytes record);
std::int64_t time(Bytes record);

MappingEvent mapping(Bytes record);
ForkEvent task(Bytes record);  // of a fork or an exit
NameEvent name(Bytes record);
std::int64_t lost(Bytes record);
// With a call chain and user registers, and with the stack when `has_stack`.
Sample sample(Bytes record, bool has_stack);

}  // namespace flamewright::perf_record
