#pragma once

#include <cstdint>

#include "analyzer/model/ids.hpp"

namespace flamewright {

enum class StackQuality : std::uint8_t {
  complete,    // it reaches the thread's outermost frame
  truncated,   // cut by max_depth or by the size of the copy
  incomplete,  // the callers could not be found
};

// A sample's thread and stack, not named yet. The ids mean something only to the Resolver, until finish().
struct UnwoundSample {
  ThreadId thread = ThreadId::none;
  StackId stack = StackId::root;
  StackQuality quality = StackQuality::complete;
};

}  // namespace flamewright
