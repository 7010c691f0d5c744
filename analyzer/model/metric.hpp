#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/ids.hpp"

namespace flamewright {

inline constexpr std::string_view kCountUnit = "count";
inline constexpr std::string_view kNanosecondsUnit = "nanoseconds";
inline constexpr std::string_view kBytesUnit = "bytes";

// Beside the time in a profile of waits: how many a row stands for, and the part of their time in which the
// thread was ready to run. A row of 0 waits continues one from the profile before.
inline constexpr std::string_view kWaitsMetric = "waits";
inline constexpr std::string_view kReadyMetric = "ready";

// Of a heap profile. The first four are pprof's.
inline constexpr std::string_view kAllocObjectsMetric = "alloc_objects";
inline constexpr std::string_view kAllocSpaceMetric = "alloc_space";
inline constexpr std::string_view kInuseObjectsMetric = "inuse_objects";
inline constexpr std::string_view kInuseSpaceMetric = "inuse_space";
inline constexpr std::string_view kPeakSpaceMetric = "peak_space";
// Under the stack that allocated them. What a process leaves at its exit is in a row with inuse_space too.
inline constexpr std::string_view kFreedSpaceMetric = "freed_space";
inline constexpr std::string_view kShortLivedMetric = "short_lived_objects";  // freed within a millisecond

// How a metric's values combine over time. Across the stacks of one profile they always add up.
enum class Aggregation : std::uint8_t {
  sum,    // an amount spent during the profile, such as CPU time or bytes allocated
  gauge,  // a level at the profile's end, such as live heap bytes. Adding two would count the same bytes
          // twice
  peak,   // a level at the moment at which its total was highest
};

// One column of values. A value v stands for v / 10^scale of the unit, exactly.
struct Metric {
  std::string name;  // "samples", "cpu", "off-cpu", "wall", "cycles", "alloc_space"
  std::string unit;  // as pprof spells them: "count", "nanoseconds", "bytes"
  int scale = 0;
  // The metric that holds how many samples these values come from, itself included. Statistics need that, and
  // it is empty when the input does not say, as in folded stacks.
  std::optional<MetricId> sample_count;
  Aggregation aggregation = Aggregation::sum;

  bool is_gauge() const { return aggregation != Aggregation::sum; }
  // The word after a number: the name of what is counted, else the unit.
  std::string_view noun() const { return unit == kCountUnit || unit.empty() ? name : unit; }
  bool operator==(const Metric&) const = default;
};

inline constexpr int kMaxScale = 18;

// Exact, without trailing zeros: (1500, 3) -> "1.5".
std::string format_decimal(std::int64_t value, int scale);

// The value in the metric's unit.
double to_real(std::int64_t value, const Metric& metric);

// For people: "1.25 s", "3.2 MiB", "1,200 samples".
std::string format_value(std::int64_t value, const Metric& metric);

// Nanoseconds in one of `unit`, or empty when it is not a unit of time.
std::optional<std::int64_t> nanoseconds_per(std::string_view unit);

}  // namespace flamewright
