#pragma once

#include "analyzer/diff/comparison.hpp"

// The one place where a contrast becomes an interval, a p-value and a mark, so that the three always agree.
namespace flamewright {

// No interval is narrower than this, in per cent. Two copies of one binary differ by about as much.
inline constexpr double kResolution = 0.1;
// With one run a side, costs are assumed to vary between runs by this share of themselves. The total of a
// benchmark on a shared virtual machine does.
inline constexpr double kAssumedVariation = 0.08;

// For each of a tuning step's two tests, on throughput and on CPU per request. A plan has many steps, so
// together they stay well under kAlpha.
inline constexpr double kTuningStepAlpha = 0.01;

// Tests at the level `alpha`, which is this cost's part of kAlpha. The shares are left at 0. A contrast with
// a known variance is that of one run a side: it has no interval, and is at most unconfirmed.
Change judge(const Contrast& contrast, double alpha);

// Tests a total, at the level that is valid for the way in which the number of runs was chosen.
Change judge_total(const Contrast& contrast, const Design& design);

}  // namespace flamewright
