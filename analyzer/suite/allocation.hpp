#pragma once

#include "analyzer/suite/workspace.hpp"

namespace flamewright::suite {

// Measures the benchmarks of these names, which both sides have. They share the time: each gets a first few
// pairs, and the rest goes in equal parts to those that are still undecided.
std::vector<BenchmarkResult> measure_suite(Workspace& workspace, const Strings& names, const Checkout& base,
                                           const Checkout& head, Observer& observer);

}  // namespace flamewright::suite
