#pragma once

#include "analyzer/trend/history.hpp"

namespace flamewright {

// One trend for each benchmark. Machines differ from one check to the next, so costs are chained from the
// ratios that each check measured, and only the first is taken as it stands.
std::vector<Trend> trends_of_history(const std::vector<HistoryEntry>& entries);

}  // namespace flamewright
