#pragma once

#include "analyzer/base/observer.hpp"
#include "collector/experiment/drive/candidates.hpp"
#include "collector/experiment/drive/runner.hpp"

namespace flamewright::lab {

// `tune --auto`: from the plan's start, tries the remedy for the largest finding, keeps it if it gains, and
// repeats. What is left is then measured afresh against the start.
void climb(Runner& runner, Observer& observer);

}  // namespace flamewright::lab
