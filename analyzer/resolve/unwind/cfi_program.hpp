#pragma once

#include "analyzer/resolve/architecture.hpp"

namespace flamewright {

// Runs a function's call frame instructions as far as `address`. Malformed ones give an unknown rule.
UnwindRule rule_from_fde(const Architecture& architecture, const Fde& fde, std::uint64_t address);

}  // namespace flamewright
