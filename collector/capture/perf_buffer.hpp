#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

// A disabled event that counts nothing and takes the least privilege, on the clock of every sample.
perf_event_attr quiet_event();

// Empty on failure, with errno set.
UniqueFd open_perf_event(const perf_event_attr& attributes, int pid, int cpu, unsigned long flags = 0);

// The buffer into which all our perf events on one CPU write. It belongs to an event of its own, so that it
// outlasts any target.
class PerfBuffer {
 public:
  // `bytes`, a power of two, is halved until the kernel allows it. An `eager` buffer wakes its reader at
  // every record. Throws Error.
  PerfBuffer(int cpu, std::size_t bytes, bool eager);
  PerfBuffer(const PerfBuffer&) = delete;
  PerfBuffer& operator=(const PerfBuffer&) = delete;
  ~PerfBuffer();

  int cpu() const { return cpu_; }
  int descriptor() const { return owner_.get(); }
  std::size_t size() const { return size_; }

  // The oldest record, valid until pop(). Empty when there is none.
  std::span<const std::byte> front();
  void pop();

  // Whether it was full when it last took a record. The kernel reports losses only with the next one.
  bool may_have_unreported_losses();

 private:
  std::uint64_t note_head();

  int cpu_;
  UniqueFd owner_;
  std::size_t size_;
  perf_event_mmap_page* control_ = nullptr;
  std::optional<std::uint64_t> head_when_full_;
  std::span<const std::byte> front_;
  std::vector<std::byte> joined_;  // a record that wraps around the end
};

}  // namespace flamewright
