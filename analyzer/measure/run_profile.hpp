#pragma once

#include "analyzer/measure/turns.hpp"
#include "analyzer/model/builder.hpp"

namespace flamewright {

// A run's profile, with its resource usage, and without what is no cost of the command: our supervisor and
// shell, threads that were idle throughout, and waits for children and threads, whose own time is counted.
ProfileBuilder profile_of_run(const Profile& recorded, const MeasuredCommand& command,
                              const MeasuredRun& run);

}  // namespace flamewright
