#pragma once

#include "analyzer/diff/cost_matrix.hpp"

namespace flamewright {

// From a matrix of off-CPU runs: the functions in which threads are blocked for longer in the head, largest
// first. They are not tested: that elapsed time grew has been shown, and these only say where.
std::vector<Wait> find_longer_waits(const CostMatrix& matrix);

}  // namespace flamewright
