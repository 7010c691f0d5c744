#pragma once

#include <string>

#include "collector/agent/counters.hpp"
#include "collector/agent/store.hpp"

namespace flamewright {

// In Prometheus's text format.
std::string metrics_text(const AgentCounters& counters, const StoreUsage& store, bool pushing);

}  // namespace flamewright
