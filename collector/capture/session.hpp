#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "collector/capture/options.hpp"

namespace flamewright {

// Totals since the session began.
struct CaptureCounters {
  std::int64_t samples = 0;
  std::int64_t lost = 0;
  std::int64_t lost_side_band = 0;  // records of mappings, forks and names
  std::int64_t throttles = 0;
};

// Sampling, from construction to finish(). Its owner calls wait() and poll() in turn, from one thread.
class Session {
 public:
  // Throws Error, with the remedy, when the targets can't be sampled. `observer` hears of each fallback, and
  // must outlive the session.
  Session(const Targets& targets, const CaptureOptions& options, Observer& observer);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Does nothing for a process that is sampled already, such as the child of one that was added.
  // Throws Error when it is gone or out of reach.
  void add_process(std::int32_t pid);
  // Stops sampling a process that was added, and those that it has started since.
  void drop_process(std::int32_t pid);
  // False once every process that was added has ended, with all that it started. Those that have ended are
  // let go of without being dropped. Always true for a cgroup or the machine.
  bool has_targets();

  // Sleeps until there is work for poll(), one of `descriptors` is readable or `most_nanos` have passed.
  void wait(std::span<const int> descriptors, std::int64_t most_nanos);
  // Unwinds what has been sampled so far.
  void poll();

  // The profile from the last cut until now, with its facts; the caller may add to them before build().
  // Sampling goes on meanwhile, and the next profile starts where this one ends.
  ProfileBuilder cut();
  // The last cut, after which nothing is sampled.
  ProfileBuilder finish();

  CaptureCounters counters() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace flamewright
