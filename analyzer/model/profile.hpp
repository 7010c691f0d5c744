#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/model/frame.hpp"
#include "analyzer/model/labels.hpp"
#include "analyzer/model/metadata.hpp"
#include "analyzer/model/metric.hpp"
#include "analyzer/model/stack_tree.hpp"
#include "analyzer/model/string_table.hpp"

namespace flamewright {

// One profile, made by a ProfileBuilder and never changed. Threads may share it.
//
// A row is one sample or the sum of several. Where the input knows threads, each stack starts with a frame
// of kind `thread`. Values are never negative and each metric's total fits 64 bits, so no partial sum
// overflows.
class Profile {
 public:
  explicit Profile(const Profile&) = default;  // explicit, since it may be large
  Profile(Profile&&) = default;
  Profile& operator=(Profile&&) = default;

  std::string_view string(StringId id) const { return strings_[id]; }
  const StringTable& strings() const { return strings_; }

  const Frame& frame(FrameId id) const { return frames_[index_of(id)]; }
  std::span<const Frame> frames() const { return frames_; }
  std::string_view function_name(FrameId id) const { return string(frame(id).function); }

  const Location& location(LocationId id) const { return locations_[index_of(id)]; }
  bool has_addresses() const;

  const Module& module(ModuleId id) const { return modules_[index_of(id)]; }
  std::span<const Module> modules() const { return modules_; }

  const Thread& thread(ThreadId id) const { return threads_[index_of(id)]; }
  std::span<const Thread> threads() const { return threads_; }

  const LabelSet& labels(LabelSetId id) const { return label_sets_[index_of(id)]; }

  const StackTree& stacks() const { return stacks_; }

  const Metric& metric(MetricId id) const { return metrics_[index_of(id)]; }
  std::span<const Metric> metrics() const { return metrics_; }
  MetricId default_metric() const { return default_metric_; }
  std::optional<MetricId> find_metric(std::string_view name) const;

  // The columns, each row_count() long. row_times() is empty unless every row has a time.
  std::size_t row_count() const { return row_stacks_.size(); }
  std::span<const StackId> row_stacks() const { return row_stacks_; }
  std::span<const ThreadId> row_threads() const { return row_threads_; }
  std::span<const std::int64_t> row_times() const { return row_times_; }
  std::span<const std::int64_t> row_values(MetricId id) const { return row_values_[index_of(id)]; }
  bool has_times() const { return !row_times_.empty(); }
  std::optional<std::int64_t> row_time(std::size_t row) const {
    return has_times() ? std::optional(row_times_[row]) : std::nullopt;
  }
  LabelSetId row_labels(std::size_t row) const {
    return row < row_labels_.size() ? row_labels_[row] : LabelSetId::none;
  }

  std::int64_t total(MetricId id) const { return totals_[index_of(id)]; }

  const Metadata& metadata() const { return metadata_; }

 private:
  friend class ProfileBuilder;
  Profile() = default;

  StringTable strings_;
  std::vector<Frame> frames_;
  std::vector<Location> locations_;
  std::vector<Module> modules_;
  std::vector<LabelSet> label_sets_;
  std::vector<Thread> threads_;
  StackTree stacks_;
  std::vector<Metric> metrics_;
  MetricId default_metric_{};
  std::vector<StackId> row_stacks_;
  std::vector<ThreadId> row_threads_;
  std::vector<LabelSetId> row_labels_;  // ends at the last row that has any
  std::vector<std::int64_t> row_times_;
  std::vector<std::vector<std::int64_t>> row_values_;
  std::vector<std::int64_t> totals_;
  Metadata metadata_;
};

}  // namespace flamewright
