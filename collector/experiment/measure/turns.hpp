#pragma once

#include <array>

#include "collector/experiment/measure/server.hpp"

namespace flamewright::lab {

// Loads two servers in short turns, so that the machine's drifting speed affects both alike. Only the load
// commands are paused, and a turn ends when its server has come to rest. Both are told the whole `duration`.
// Each run's rate and seconds are of its own turns, and its latencies mean nothing. Throws Error, with
// `must_rest` also when a server mostly does not come to rest.
std::array<tuning::Run, 2> load_in_turns(const std::array<Server*, 2>& servers, std::int64_t duration,
                                         bool must_rest);

}  // namespace flamewright::lab
