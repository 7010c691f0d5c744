#pragma once

#include <span>

#include "analyzer/measure/timed_loop.hpp"
#include "analyzer/measure/turns.hpp"
#include "analyzer/model/builder.hpp"

namespace flamewright {

// One process of a harness.
struct Execution {
  std::int64_t begin = 0, end = 0;  // timestamps
  MeasuredRun run;
  LoopTiming timing;
  bool in_turns = false;
};

// What the loop of a plain execution used, from the harness's clock and our look at its threads.
ResourceUsage usage_of_loop(const Execution& execution);

// The samples of those executions' loops, with their summed usage and iterations.
ProfileBuilder profile_of_loops(const Profile& recorded, std::span<const Execution> executions,
                                const TimedLoop& loop);

}  // namespace flamewright
