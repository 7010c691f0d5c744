#include "analyzer/model/profile.hpp"

#include <algorithm>

namespace flamewright {

bool Profile::has_addresses() const {
  return std::ranges::any_of(locations_, [](const Location& location) { return location.address != 0; });
}

std::optional<MetricId> Profile::find_metric(std::string_view name) const {
  const auto found = std::ranges::find(metrics_, name, &Metric::name);
  if (found == metrics_.end()) return std::nullopt;
  return static_cast<MetricId>(found - metrics_.begin());
}

}  // namespace flamewright
