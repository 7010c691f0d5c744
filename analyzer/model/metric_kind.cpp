#include "analyzer/model/metric_kind.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

namespace flamewright {
namespace {

// As our recorder, perf and Go name them.
constexpr std::array<std::string_view, 4> kWaitingNames{"off-cpu", "latency", "offcpu-time", "delay"};
constexpr std::array<std::string_view, 12> kClockNames{
    "cpu",        "wall",       "time",       "cpu-clock",  "task-clock",       "cycles",
    "cpu-cycles", "cpu_cycles", "ref-cycles", "bus-cycles", "cpu_clk_unhalted", "ls_not_halted_cyc"};

// The first event's bare name: "cycles" of "cpu_core/cycles/P", "cycles:u", "cycles/freq=99/" and "cycles
// samples".
std::string event_in(std::string_view name) {
  const std::string_view before_slash = name.substr(0, name.find('/'));
  const bool is_pmu = before_slash == "cpu" || std::ranges::count(kClockNames, before_slash) == 0;
  if (before_slash != name && is_pmu && before_slash.find_first_of(":, ") == std::string_view::npos)
    name.remove_prefix(before_slash.size() + 1);
  return absl::AsciiStrToLower(std::string(name.substr(0, name.find_first_of(":/., "))));
}

}  // namespace

MetricKind kind_of_metric(const Profile& profile, MetricId id) {
  const Metric& metric = profile.metric(id);
  if (metric.unit == kBytesUnit) return MetricKind::memory;
  std::string event = event_in(metric.name);
  if (event == "samples" || event == "sample") event = event_in(profile.metadata().event);
  if (std::ranges::count(kWaitingNames, event) != 0) return MetricKind::waiting;
  if (!event.empty() && !nanoseconds_per(metric.unit) && std::ranges::count(kClockNames, event) == 0)
    return MetricKind::events;
  return profile.metadata().mode == "off-cpu" ? MetricKind::waiting : MetricKind::time;
}

}  // namespace flamewright
