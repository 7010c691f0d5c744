#pragma once

#include "analyzer/diff/comparison.hpp"

// The last stage: the verdict and the gate. The totals decide both, and functions only where they can't.
namespace flamewright {

// Empty unless the options set a limit.
std::optional<Gate> gate_on_totals(const Totals& totals, const CompareOptions& options);

// Whether more runs could hardly change the gate's outcome: its intervals are clear of the limit.
bool is_decided(const Totals& totals, const CompareOptions& options);

// Whether threads are blocked for longer, by too little to show in the noise of elapsed time.
bool only_blocked_time_grew(const Totals& totals);

// Whether elapsed time grew by more than the total cost explains, so that threads must be blocked for longer.
bool waits_longer(const Totals& totals);

// Sets the verdict and the gate. `causes_decide` says that the causes were measured against a sound reference
// set, and so are evidence of their own.
void reach_verdict(Comparison& comparison, const CompareOptions& options, bool causes_decide);

}  // namespace flamewright
