#pragma once

#include "analyzer/diff/causes.hpp"
#include "analyzer/diff/run_collector.hpp"

namespace flamewright {

// Every function, module and space tested on one yardstick, as one family.
struct Assessment {
  Assessment(const RunCollector& collected, const Runs& runs, Yardstick scale);

  Yardstick yardstick;
  Claim claims;
  std::vector<NamedChange> functions;  // by FrameId. Threads and markers are there, but not tested
  std::vector<NamedChange> modules;
  std::vector<NamedChange> spaces;
  std::vector<Suspect> suspects;
};

}  // namespace flamewright
