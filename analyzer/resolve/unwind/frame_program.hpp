#pragma once

#include "analyzer/resolve/unwind/frame_section.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

namespace flamewright {

// Runs a function's call frame instructions as far as `address`. Malformed ones give an unknown rule.
UnwindRule rule_from_description(const FrameDescription& description, std::uint64_t address);

}  // namespace flamewright
