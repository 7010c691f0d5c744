#include "analyzer/base/time.hpp"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <ctime>
#include <optional>

#include "analyzer/base/error.hpp"

namespace flamewright {
namespace {

std::optional<std::int64_t> try_duration(std::string_view text) {
  absl::Duration duration;
  double number = 0;
  if (absl::SimpleAtod(std::string(text), &number)) {
    duration = absl::Seconds(number);
  } else if (text.ends_with('d') && absl::SimpleAtod(std::string(text.substr(0, text.size() - 1)), &number)) {
    duration = absl::Hours(24 * number);
  } else if (!absl::ParseDuration(std::string(text), &duration)) {
    return std::nullopt;
  }
  const absl::Duration century = absl::Hours(24 * 36'500);
  if (duration < absl::ZeroDuration() || duration > century) return std::nullopt;
  return absl::ToInt64Nanoseconds(duration);
}

// Seconds, milliseconds, microseconds or nanoseconds since 1970, which differ in size from 2001 to 2096. A
// small number is left to mean seconds ago. Throws Error for one in between, such as the date 20260301.
std::optional<std::int64_t> try_unix_time(std::string_view text) {
  constexpr double kMostSecondsAgo = 1e7;
  const bool marked = text.starts_with('@');  // as date(1) takes it
  const std::string digits(text.substr(marked ? 1 : 0));
  double number = 0;
  if (!absl::SimpleAtod(digits, &number) || (!marked && number <= kMostSecondsAgo)) return std::nullopt;
  for (const char* unit : {"s", "ms", "us", "ns"}) {
    absl::Duration since_1970;
    if (absl::ParseDuration(digits + unit, &since_1970) && since_1970 < absl::Seconds(4e9) &&
        (marked || since_1970 >= absl::Seconds(1e9))) {
      return absl::ToInt64Nanoseconds(since_1970);
    }
  }
  throw Error({}, fmt::format("'{}' is not a Unix time, and has no unit", text),
              "Write it like 1772373600, 15m (ago) or 2026-03-01T14:00:00Z.");
}

std::optional<absl::Time> try_calendar(const std::string& text) {
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S",
                             "%Y-%m-%d%ET%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    absl::Time time;
    if (absl::ParseTime(format, text, absl::LocalTimeZone(), &time, nullptr)) return time;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t boot_clock_now() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * kNanosPerSecond + now.tv_nsec;
}

std::int64_t wall_clock_now() { return absl::GetCurrentTimeNanos(); }

std::int64_t parse_duration(std::string_view text) {
  if (const auto duration = try_duration(text)) return *duration;
  throw Error({}, fmt::format("'{}' is not a duration", text), "Write it like 10s, 250ms, 1h30m or 7d.");
}

std::int64_t parse_timestamp(std::string_view text, std::int64_t now) {
  if (text == "now") return now;
  if (const auto time = try_unix_time(text)) return *time;
  if (const auto ago = try_duration(text)) return now - *ago;
  if (const auto time = try_calendar(std::string(text))) return absl::ToUnixNanos(*time);
  const absl::CivilDay today = absl::ToCivilDay(absl::FromUnixNanos(now), absl::LocalTimeZone());
  for (const absl::CivilDay day : {today, today - 1}) {
    const auto time = try_calendar(fmt::format("{} {}", absl::FormatCivilTime(day), text));
    if (time && absl::ToUnixNanos(*time) <= now) return absl::ToUnixNanos(*time);
  }
  throw Error({}, fmt::format("'{}' is not a time", text),
              "Write it like 15m (ago), 14:00, '2026-03-01 14:00', 2026-03-01T14:00:00Z or 1772373600.");
}

std::string format_duration(double nanoseconds) {
  constexpr std::array kUnits{"ns", "µs", "ms", "s"};
  std::size_t unit = 0;
  double value = nanoseconds;
  for (; unit + 1 < kUnits.size() && std::abs(value) >= 999.5; ++unit) value /= 1000;
  const int decimals = unit == 0 || std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, kUnits[unit]);
}

std::string format_timestamp(std::int64_t timestamp) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixNanos(timestamp), absl::UTCTimeZone());
}

}  // namespace flamewright
