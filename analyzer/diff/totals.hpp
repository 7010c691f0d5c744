#pragma once

#include "analyzer/diff/runs.hpp"

// Tests of what each run has one value of: its total cost, elapsed time and peak memory. They need no stacks.
namespace flamewright {

// The change in the total, in per cent of the base's. Basis::share is taken as Basis::run.
Contrast total_contrast(const Runs& runs, Basis basis);

// One side's total for each unit of the basis.
Estimate total_of(const Runs& runs, Side side, Basis basis);

Totals test_totals(const Runs& runs, Basis basis);

}  // namespace flamewright
