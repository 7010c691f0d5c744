#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "analyzer/model/profile.hpp"
#include "collector/agent/counters.hpp"
#include "collector/agent/log.hpp"
#include "collector/agent/store.hpp"

namespace flamewright {

// Puts closed slices into the store from a thread of its own, so that a slow disk costs no samples.
// Those that the disk does not take wait in memory, up to a limit, and are tried again with each new one.
class SliceWriter {
 public:
  // `on_written` is called on that thread.
  SliceWriter(Store& store, const Retention& retention, AgentCounters& counters, Log& log,
              std::function<void()> on_written);

  void submit(const Profile& profile);
  // Tries once more to write what waits, and ends the thread. False when something is left unwritten.
  bool finish();

 private:
  struct Closed {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::string bytes;
  };

  void work(const std::stop_token& stop);
  bool write_oldest();

  Store& store_;
  Retention retention_;
  AgentCounters& counters_;
  Log& log_;
  std::function<void()> on_written_;
  bool failing_ = false;

  std::mutex mutex_;
  std::condition_variable_any submitted_;
  bool has_news_ = false;
  std::deque<Closed> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace flamewright
