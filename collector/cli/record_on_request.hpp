#pragma once

#include "collector/capture/options.hpp"

namespace flamewright {

// `record --on-request`: one session that yields a profile whenever it is asked, until standard input ends.
// So a caller that measures many short runs loads the sampler and the symbols once.
void record_on_request(const Targets& targets, const CaptureOptions& options);

}  // namespace flamewright
