#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "analyzer/resolve/unwound_sample.hpp"

namespace flamewright {

// A sampled block. Its weight is the bytes that it stands for.
struct HeapBlock {
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::int64_t weight = 0;
  std::int64_t time = 0;
};

// What became of one stack's blocks. The fields are the metrics of a row.
struct HeapRow {
  std::int64_t samples = 0;
  std::int64_t alloc_objects = 0;
  std::int64_t alloc_space = 0;
  std::int64_t inuse_objects = 0;
  std::int64_t inuse_space = 0;
  std::int64_t peak_space = 0;
  std::int64_t freed_space = 0;
  std::int64_t short_lived_objects = 0;

  bool operator==(const HeapRow&) const = default;
};

// Follows sampled blocks from their allocation to their free, and finds the peak. Give it events in order.
class HeapLedger {
 public:
  using RowSink = std::function<void(const UnwoundSample&, const HeapRow&)>;

  void allocate(std::int32_t pid, const UnwoundSample& sample, const HeapBlock& block);
  // A block that is not known was not sampled, or is older than the recording or the fork.
  void free(std::int32_t pid, std::uint64_t address, std::int64_t time);
  // A free that cancel_resize() takes back, if that is the thread's next action.
  void start_resize(std::int32_t pid, std::int32_t tid, std::uint64_t address, std::int64_t time);
  void cancel_resize(std::int32_t pid, std::int32_t tid, std::uint64_t address);

  void map(std::int32_t pid, const UnwoundSample& sample, const HeapBlock& block);
  // Any part of any mappings. Returns whether there was one.
  bool unmap(std::int32_t pid, std::uint64_t address, std::uint64_t bytes);

  // An exec frees all that the old program had. What is live at an exit has leaked, and goes to `sink`.
  void end_program(std::int32_t pid, bool exec, const RowSink& sink);

  // What has been allocated and freed since the last call.
  void flush(const RowSink& sink);
  // The gauges. The peak starts anew. The samples returned are still needed, and may be changed.
  std::vector<UnwoundSample*> cut(const RowSink& sink);

  // At most that of the live and leaked bytes that the last cut() gave.
  double standard_error() const { return standard_error_; }

 private:
  struct Site {
    UnwoundSample sample;
    HeapRow pending;
    std::int64_t live_bytes = 0;
    std::int64_t live_objects = 0;
    // Its live bytes at the peak of this number. When that is not the latest, they have not changed since.
    std::uint64_t peak_number = 0;
    std::int64_t at_peak = 0;
  };
  struct Live {
    Site* site = nullptr;
    HeapBlock block;
    std::int64_t objects = 0;

    double variance() const;
  };
  struct Heap {
    absl::flat_hash_map<std::uint64_t, Live> blocks;
    std::map<std::uint64_t, Live> mappings;
    absl::flat_hash_map<std::int32_t, Live> resizing;  // by thread
  };

  Live add(const UnwoundSample& sample, const HeapBlock& block);
  HeapRow& pending(Site& site);
  void change_level(const Live& live, int sign);
  void release(const Live& live);
  void note_peak(bool at_end);

  absl::flat_hash_map<std::int32_t, Heap> heaps_;  // by process
  std::vector<std::unique_ptr<Site>> sites_;
  absl::flat_hash_map<std::pair<StackId, ThreadId>, Site*> site_index_;  // empty after a cut
  std::vector<Site*> changed_;
  double object_remainder_ = 0;

  std::int64_t level_ = 0;
  double variance_ = 0;  // of the level
  double leaked_variance_ = 0;
  double standard_error_ = 0;
  std::uint64_t peak_number_ = 1;
  std::int64_t peak_level_ = 0;
  double peak_bound_ = 0;
};

}  // namespace flamewright
