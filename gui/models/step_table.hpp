#pragma once

#include "analyzer/tuning/results.hpp"
#include "gui/models/table.hpp"

namespace flamewright::gui {

// A row for each step of a `tune` result, with bars for its throughput and its cost.
SharedTable step_table(const std::shared_ptr<const tuning::Results>& results);

}  // namespace flamewright::gui
