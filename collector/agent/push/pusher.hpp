#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

#include "collector/agent/counters.hpp"
#include "collector/agent/log.hpp"
#include "collector/agent/push/protocol.hpp"
#include "collector/agent/store.hpp"

namespace flamewright {

// Sends the store's slices to a server, oldest first, from a thread of its own.
class Pusher {
 public:
  // Throws Error when the settings can't work.
  Pusher(const PushSettings& settings, Store& store, AgentCounters& counters, Log& log);

  // Tells it that the store has a new slice.
  void wake();
  // Goes on until nothing is left, a request fails or `grace` is over. The rest waits for the next agent.
  void finish(std::chrono::seconds grace);

 private:
  using Clock = std::chrono::steady_clock;

  struct Setback {
    Problem problem;
    std::chrono::seconds retry_after{0};
  };

  void work(const std::stop_token& stop);
  void back_off(const Setback& setback, const std::stop_token& stop);
  bool out_of_time(const std::stop_token& stop) const;

  // Each returns nothing when it is done with the slice, one way or another.
  std::optional<Setback> push(const Slice& slice, const std::stop_token& stop);
  std::optional<Setback> send_parts(const Slice& slice, const Profile& prepared, const std::stop_token& stop);

  void skip(std::int64_t slices, const std::string& topic, const Problem& problem);
  void mark(const PushMark& reached);

  const PushProtocol& protocol_;
  std::string url_;
  std::int64_t most_age_;
  std::int64_t most_bytes_;
  HttpClient client_;
  Store& store_;
  AgentCounters& counters_;
  Log& log_;
  int failures_in_a_row_ = 0;
  std::minstd_rand jitter_{std::random_device{}()};

  std::atomic<Clock::time_point> grace_end_{};
  std::mutex mutex_;
  std::condition_variable_any woken_;
  std::jthread thread_;
};

}  // namespace flamewright
