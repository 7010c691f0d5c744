#pragma once

#include "analyzer/suite/workspace.hpp"

namespace flamewright::suite {

// Looks among the commits since the base for the one that brought this benchmark's regression.
Bisection bisect(Workspace& workspace, const BenchmarkResult& regression, const Checkout& base,
                 Observer& observer);

}  // namespace flamewright::suite
