#pragma once

#include "analyzer/resolve/unwind/frame_section.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

namespace flamewright {

// Runs a function's call frame instructions as far as `address`. Malformed ones give an unknown rule.
UnwindRule rule_from_fde(const Fde& fde, std::uint64_t address);

}  // namespace flamewright
