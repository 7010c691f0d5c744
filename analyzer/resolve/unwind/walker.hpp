#pragma once

#include <vector>

#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/options.hpp"
#include "analyzer/resolve/process.hpp"
#include "analyzer/resolve/unwound_sample.hpp"

namespace flamewright {

// Replaces `frames` with a sample's user frames, innermost first. A caller's address is within its call.
StackQuality walk_user_stack(const SampleEvent& sample, Process& process, const ResolverOptions& options,
                             std::vector<CodeAddress>& frames);

}  // namespace flamewright
