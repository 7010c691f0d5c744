#pragma once

#include <functional>
#include <future>
#include <vector>

#include "analyzer/resolve/unsymbolized_profile.hpp"
#include "collector/agent/counters.hpp"

namespace flamewright {

// Symbolizes closed slices, in order, on another thread, so that slow debug files cost no samples.
// Only the thread that polls the session may call it.
class SliceSymbolizer {
 public:
  // `on_slice` is called on the other thread. `on_idle` is called on ours, after some slices are done and
  // before the next are begun.
  SliceSymbolizer(AgentCounters& counters, std::function<void(ProfileBuilder)> on_slice,
                  std::function<void()> on_idle);

  void submit(UnsymbolizedProfile slice);
  // Starts on the slices that wait, if the last ones are done. Throws what symbolizing those threw.
  void advance();
  // Whether so many wait that the open slice should grow longer, which takes less memory and work.
  bool is_full() const;
  // Returns when all are done.
  void finish();

 private:
  void symbolize(std::vector<UnsymbolizedProfile> slices);

  AgentCounters& counters_;
  std::function<void(ProfileBuilder)> on_slice_;
  std::function<void()> on_idle_;
  std::vector<UnsymbolizedProfile> waiting_;
  std::future<void> running_;
};

}  // namespace flamewright
