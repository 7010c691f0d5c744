#pragma once

#include <cstdint>

#include "analyzer/base/error.hpp"
#include "analyzer/base/limits.hpp"

// What a reader says past each of the limits. None of these has a place.
namespace flamewright {

Error line_too_long();
Error stack_too_deep();
Error nested_too_deeply(std::size_t limit = limits::kNestingDepth);
Error too_many_metrics();
Error document_too_large();

// Throws Error when `stored` bytes of input may not grow to `expanded`.
void check_expansion(std::uint64_t expanded, std::uint64_t stored,
                     std::uint64_t factor = limits::kExpansionFactor);

}  // namespace flamewright
