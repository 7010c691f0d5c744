#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/recorder/heap_channel.hpp"
#include "collector/capture/options.hpp"

namespace flamewright {

// Decides how a command's allocations are seen: by the preloaded library or, where that can't stand in for
// the program's malloc, by probes.
class HeapLaunch {
 public:
  // Tells `options` which. Throws Error.
  HeapLaunch(std::vector<std::string>& command, HeapOptions& options);

  std::vector<std::string> environment() const {
    return channel_ ? channel_->environment() : std::vector<std::string>();
  }

 private:
  std::optional<HeapChannel> channel_;
};

}  // namespace flamewright
