#include "analyzer/formats/events.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright {
namespace {

// "cpu_atom/cycles/P" -> "cycles:P"
std::string on_any_core(std::string_view event) {
  const bool hybrid = scan::take_prefix(event, "cpu_core/") || scan::take_prefix(event, "cpu_atom/") ||
                      scan::take_prefix(event, "cpu_lowpower/");
  if (!hybrid) return std::string(event);
  const std::string_view name = scan::take_until(event, '/');
  return event.empty() ? std::string(name) : fmt::format("{}:{}", name, event);
}

// "cycles:uppp" -> "cycles"; "cpu-clock/freq=99/" -> "cpu-clock"; "sched:sched_switch" stays.
std::string_view plain_event_name(std::string_view event) {
  if (event.starts_with("cpu-clock/") || event.starts_with("task-clock/"))
    return scan::take_until(event, '/');
  const std::size_t colon = event.rfind(':');
  const bool modified = colon != std::string_view::npos &&
                        event.find_first_not_of("ukhIGHpPSDWebR", colon + 1) == std::string_view::npos;
  return modified ? event.substr(0, colon) : event;
}

bool is_clock_event(std::string_view plain) { return plain == "cpu-clock" || plain == "task-clock"; }

}  // namespace

const EventMetrics::Event& EventMetrics::event_for(std::string_view spelling, bool has_period) {
  for (const Event& event : events_) {
    if (event.spelling == spelling && event.has_period == has_period) return event;
  }
  if (events_.size() == limits::kMetrics / 2) throw too_many_metrics();
  Event added{std::string(spelling), on_any_core(spelling), has_period};
  if (ignore_modifiers_) added.name = std::string(plain_event_name(added.name));
  const auto twin = std::ranges::find_if(events_, [&](const Event& event) {
    return event.name == added.name && event.has_period == has_period;
  });
  if (twin == events_.end()) {
    add_metrics(added);
  } else {
    added.weight = twin->weight;
    added.count = twin->count;
  }
  return events_.emplace_back(std::move(added));
}

void EventMetrics::add_metrics(Event& event) {
  ProfileBuilder& builder = reading_.builder;
  const std::string_view plain = plain_event_name(event.name);
  const bool cpu_time = event.has_period && is_clock_event(plain);
  const bool nanoseconds = cpu_time || plain == "offcpu-time";
  std::string name(cpu_time ? "cpu" : !plain.empty() ? plain : event.has_period ? "events" : "samples");
  if (builder.peek().find_metric(name) && !event.name.empty()) name = event.name;
  if (builder.peek().find_metric(name)) name += fmt::format(" #{}", events_.size() + 1);
  event.count = static_cast<MetricId>(builder.peek().metrics().size());
  if (event.has_period) {
    builder.add_metric(
        {events_.empty() ? "samples" : name + " samples", std::string(kCountUnit), 0, event.count});
    event.weight =
        builder.add_metric({name, std::string(nanoseconds ? kNanosecondsUnit : kCountUnit), 0, event.count});
  } else {
    // Without periods there is only a count of samples, and 12 samples of cycles are not 12 cycles.
    event.weight =
        builder.add_metric({name, std::string(plain.empty() ? kCountUnit : "samples"), 0, event.count});
  }
  if (events_.empty()) builder.set_default_metric(event.weight);
  values_.resize(builder.peek().metrics().size());
}

void EventMetrics::add_sample(std::string_view event, std::optional<std::int64_t> period, StackId stack,
                              ThreadId thread, std::optional<std::int64_t> time) {
  const Event& known = event_for(event, period.has_value());
  values_[index_of(known.count)] = 1;
  values_[index_of(known.weight)] = period.value_or(1);
  reading_.builder.add_row(stack, thread, values_, time);
  values_[index_of(known.count)] = values_[index_of(known.weight)] = 0;
}

void EventMetrics::finish() {
  std::vector<std::string_view> names;
  std::vector<std::string_view> metrics;
  for (const Event& event : events_) {
    const std::string& metric = reading_.builder.peek().metric(event.weight).name;
    if (std::ranges::find(metrics, metric) != metrics.end()) continue;
    names.push_back(event.name);
    metrics.push_back(metric);
  }
  reading_.builder.metadata().event = fmt::to_string(fmt::join(names, ", "));
  if (metrics.size() < 2) return;
  reading_.observer.warn({reading_.input.name(),
                          fmt::format("holds {} events, which are kept as separate metrics: {}",
                                      metrics.size(), fmt::join(metrics, ", ")),
                          "The first is used unless you choose another."});
}

bool has_modifiers(std::string_view event) {
  const std::string name = on_any_core(event);
  return plain_event_name(name) != name;
}

std::optional<MetricId> find_event(const Profile& profile, std::string_view event) {
  const std::string name = on_any_core(event);
  if (const auto exact = profile.find_metric(name)) return exact;
  const std::string_view plain = plain_event_name(name);
  // "cycles:k" must not find the metric "cycles" of "cycles:u".
  if (plain != name && !scan::contains(", " + profile.metadata().event + ", ", ", " + name + ", "))
    return std::nullopt;
  if (const auto found = profile.find_metric(plain)) return found;
  if (is_clock_event(plain)) return profile.find_metric("cpu");
  // Inferno knows a tracepoint by its group alone.
  const auto metrics = profile.metrics();
  const auto in_group = std::ranges::find_if(metrics, [&](const Metric& metric) {
    return metric.name.starts_with(name + ':') && !metric.name.ends_with(" samples");
  });
  return in_group == metrics.end() ? std::nullopt : profile.find_metric(in_group->name);
}

}  // namespace flamewright
