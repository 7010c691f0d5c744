#pragma once

#include "analyzer/diff/comparison.hpp"

namespace flamewright {

// Sets the verdict and the gate from the rest of the comparison.
void reach_verdict(Comparison& comparison, const CompareOptions& options);

}  // namespace flamewright
