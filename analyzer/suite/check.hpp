#pragma once

#include "analyzer/suite/workspace.hpp"

namespace flamewright::suite {

// Builds the base and the working tree, each in a directory of its own, and compares their benchmarks. Call
// it before any thread is started. Throws Error.
SuiteResult run_check(const CheckOptions& options, Observer& observer);

}  // namespace flamewright::suite
