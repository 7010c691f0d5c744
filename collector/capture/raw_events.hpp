#pragma once

#include <cstdint>

#include "analyzer/resolve/events.hpp"

namespace flamewright {

// Takes what the kernel reports, in order of time. Times are monotonic_now()'s.
class RawEventSink {
 public:
  virtual ~RawEventSink() = default;

  virtual void on_mapping(const MappingEvent& event) = 0;
  virtual void on_fork(const ForkEvent& event) = 0;
  virtual void on_name(const NameEvent& event) = 0;
  virtual void on_exit(const ExitEvent& event) = 0;
  // Some of the four above were lost.
  virtual void on_gap() = 0;

  virtual void on_sample(SampleEvent& sample, std::int64_t time, std::int64_t weight) = 0;
  // A thread is off the CPU. What that weighs is known only when it wakes.
  virtual void on_blocked(SampleEvent& sample, std::int64_t time, bool preempted) = 0;
  // The block that began at `since` stands for `blocks` like it; 0 takes it back.
  virtual void on_woken(std::int32_t tid, std::int64_t since, std::int64_t time, std::int64_t blocks) = 0;
};

}  // namespace flamewright
