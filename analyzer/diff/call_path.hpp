#pragma once

#include "analyzer/diff/cost_matrix.hpp"

namespace flamewright {

// The call paths that have most of the `amounts`, largest first. Stacks that differ only in start-up frames
// or in the depth of a recursion are one path.
std::vector<CallPath> largest_paths(const CostMatrix& matrix,
                                    std::vector<std::pair<double, StackId>> amounts);

// Whether a function is in a program, and not in a library or the kernel. False where modules are unknown.
bool is_own_code(const Profile& merged, FrameId function);

}  // namespace flamewright
