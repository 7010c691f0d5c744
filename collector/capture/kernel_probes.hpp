#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string>

// Perf events for tracepoints and kprobes. Each function throws Error.
namespace flamewright {

// `family` is "uprobe" or "kprobe". The caller adds the place.
perf_event_attr dynamic_probe_event(const std::string& family, bool on_return);

// It points into `function`.
perf_event_attr kprobe_event(const std::string& function, bool on_return);

struct TracepointField {
  std::uint32_t offset = 0;
  std::uint8_t bytes = 0;
  bool is_signed = false;
};

class Tracepoint {
 public:
  // "tracepoint:GROUP:NAME"
  explicit Tracepoint(std::string event);

  perf_event_attr event() const;
  // One that holds a number.
  TracepointField field(const std::string& name) const;

 private:
  std::string event_;
  std::string format_;  // as tracefs describes it
  std::uint64_t id_ = 0;
};

}  // namespace flamewright
