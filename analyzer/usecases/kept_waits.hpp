#pragma once

#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/diff/comparer.hpp"

namespace flamewright {

// Adds the off-CPU runs that `compare --keep` leaves beside the others, if both sides have them.
void add_kept_waits(const std::string& base, const std::string& head, Comparer& comparer, Observer& observer);

}  // namespace flamewright
