#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Durations are nanoseconds; timestamps are nanoseconds since the Unix epoch.
namespace flamewright {

inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

std::int64_t wall_clock_now();
// Since the machine started, sleep included. Setting the clock does not change it.
std::int64_t boot_clock_now();

// "10s", "250ms", "1h30m", "7d"; a bare number is seconds. Throws Error.
std::int64_t parse_duration(std::string_view text);

// "15m" (that long before `now`), "14:00" (the last time it was), "2026-03-01 14:00" (local), or RFC 3339.
// Throws Error.
std::int64_t parse_timestamp(std::string_view text, std::int64_t now);

// Three digits and a unit: "1.25 s", "310 µs".
std::string format_duration(double nanoseconds);

// RFC 3339 in UTC, to the second.
std::string format_timestamp(std::int64_t timestamp);

}  // namespace flamewright
