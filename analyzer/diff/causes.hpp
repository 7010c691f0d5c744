#pragma once

#include "analyzer/diff/findings.hpp"

namespace flamewright {

// What a report says of the netted findings, and of the renamed functions. Cause::function is a FrameId's
// index.
std::vector<Cause> describe_causes(const CostMatrix& matrix, const FunctionTests& tests,
                                   const std::vector<DiffFinding>& findings);

}  // namespace flamewright
