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

  // One that the kernel wrote, for an event without a BPF program.
  virtual void on_sample(SampleEvent& sample, std::int64_t time, std::int64_t weight) = 0;
};

}  // namespace flamewright
