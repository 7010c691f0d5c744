#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/formats/reading.hpp"

namespace flamewright {

// Gives each of perf's events its own metrics: the sum of its periods, and the count of its samples.
// One event on two kinds of core, "cpu_atom/cycles/" and "cpu_core/cycles/", is one. The first is the
// default.
class EventMetrics {
 public:
  // With `ignore_modifiers`, "cycles:u" and "cycles:k" are one as well.
  explicit EventMetrics(Reading& reading, bool ignore_modifiers = false)
      : reading_(reading), ignore_modifiers_(ignore_modifiers) {}

  // `event` is spelled as perf prints it, and is empty when unknown.
  void add_sample(std::string_view event, std::optional<std::int64_t> period, StackId stack, ThreadId thread,
                  std::optional<std::int64_t> time);
  // For a reader that adds its own rows, of which each has a period.
  struct Columns {
    MetricId weight;
    MetricId count;
  };
  Columns columns_for(std::string_view event) {
    const Event& known = event_for(event, true);
    return {known.weight, known.count};
  }
  // Records the events among the metadata, and warns when there are several.
  void finish();

 private:
  struct Event {
    std::string spelling;
    std::string name;  // the same on any kind of core
    bool has_period;
    MetricId weight;
    MetricId count;
  };

  const Event& event_for(std::string_view spelling, bool has_period);
  void add_metrics(Event& event);

  Reading& reading_;
  bool ignore_modifiers_;
  std::vector<Event> events_;
  std::vector<std::int64_t> values_;
};

bool has_modifiers(std::string_view event);

// The metric of an event, named with or without its modifiers: "cycles", "cycles:u", "cpu_core/cycles/u".
std::optional<MetricId> find_event(const Profile& profile, std::string_view event);

}  // namespace flamewright
