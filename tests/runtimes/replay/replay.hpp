#pragma once

#include "analyzer/resolve/unwound_sample.hpp"
#include "tests/runtimes/replay/transcript.hpp"

namespace flamewright::test {

struct ReplayedStack {
  // The runtime's frames, outermost first, as "function:line;". One that it could not read is "?;".
  std::string scripts;
  std::vector<std::string> caveats;
  StackQuality quality = StackQuality::complete;
};

// Gives the transcript's samples to a new runtime. Memory that the transcript lacks is unmapped.
std::vector<ReplayedStack> replay(const Transcript& transcript);

}  // namespace flamewright::test
