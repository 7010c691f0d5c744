#include "analyzer/model/profile.hpp"

#include <algorithm>

namespace flamewright {

std::optional<MetricId> Profile::find_metric(std::string_view name) const {
  const auto found = std::ranges::find(metrics_, name, &Metric::name);
  if (found == metrics_.end()) return std::nullopt;
  return static_cast<MetricId>(found - metrics_.begin());
}

}  // namespace flamewright
