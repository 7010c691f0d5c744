#pragma once

#include "analyzer/base/json.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/model/profile.hpp"

namespace flamewright {

// Whole numbers stay exact, even above 2^53.
inline Json value_json(std::int64_t value, const Metric& metric) {
  return metric.scale == 0 ? Json(value) : Json(to_real(value, metric));
}

inline Json metric_json(const Profile& profile, MetricId id) {
  const Metric& metric = profile.metric(id);
  return {{"name", valid_utf8(metric.name)},
          {"unit", valid_utf8(metric.unit)},
          {"total", value_json(profile.total(id), metric)}};
}

}  // namespace flamewright
