#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/formats/events.hpp"
#include "analyzer/formats/perf_data/header.hpp"
#include "analyzer/formats/perf_data/recorded_kernel.hpp"
#include "analyzer/formats/perf_data/unwind_queue.hpp"
#include "analyzer/formats/reading.hpp"
#include "analyzer/resolve/resolver.hpp"

namespace flamewright::perf_data {

// Plays the kernel's records, in order of time, to a Resolver.
class Replay {
 public:
  // `header` and `reading` must outlive this. `written_at` is when the file was last written, or 0.
  Replay(const Header& header, Reading& reading, std::int64_t written_at);

  void play(const Record& record);

  // Gives the Reading its profile, and cautions it. Throws Error when there are no samples.
  void finish();

 private:
  void play_sample(const Record& record);
  void add_sample(QueuedSample& queued);
  void mend_swapped_ids(SampleEvent& where) const;
  void play_mapping(const Record& record);
  void add_row(const UnwoundSample& sample, std::size_t event, std::uint64_t weight,
               std::optional<std::uint64_t> time);
  EventMetrics::Columns columns_for(std::size_t event);
  void add_metadata(const Event& main) const;
  void add_cautions(const Event& main) const;

  const Header& header_;
  Reading& reading_;
  EventMetrics metrics_;
  std::shared_ptr<RecordedKernel> kernel_;
  Resolver resolver_;
  std::optional<std::size_t> main_event_;  // the first that has samples
  // By a counter's id and the tid.
  absl::flat_hash_map<std::pair<std::uint64_t, std::int32_t>, std::uint64_t> counter_totals_;
  absl::flat_hash_map<std::int32_t, std::int32_t> pids_;  // by tid
  std::vector<std::int64_t> values_;
  std::optional<std::uint64_t> first_time_;
  std::uint64_t last_time_ = 0;
  std::int64_t lost_records_ = 0;
  std::int64_t lost_samples_ = 0;
  std::int64_t unreadable_ = 0;
  std::int64_t throttles_ = 0;
  std::int64_t with_foreign_frames_ = 0;
  UnwindQueue queue_;
};

}  // namespace flamewright::perf_data
