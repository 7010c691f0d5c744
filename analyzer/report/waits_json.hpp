#pragma once

#include "analyzer/base/json.hpp"
#include "analyzer/query/wait_summary.hpp"

namespace flamewright {

Json waits_json(const WaitSummary& summary);

}  // namespace flamewright
