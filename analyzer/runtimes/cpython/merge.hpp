#pragma once

#include <vector>

#include "analyzer/resolve/unwind/user_stack.hpp"

namespace flamewright::cpython {

// The Python frames that one call of the evaluation loop is running.
struct Evaluation {
  std::vector<CodeAddress> frames;  // innermost first
  std::uint64_t stack_address = 0;  // inside that call's native frame; 0 when the version does not tell
};

// Puts each evaluation's frames under the native frame that runs them. `evaluations` and `loops`, the indices
// of the native frames that are in the evaluation loop, are innermost first. A loop that lacks an evaluation
// gets `unknown`, unless it is only just starting or ending; the result says whether any did.
bool merge_stacks(const std::vector<Evaluation>& evaluations, const std::vector<std::size_t>& loops,
                  CodeAddress unknown, UserStack& stack);

}  // namespace flamewright::cpython
