#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "analyzer/model/profile.hpp"

namespace flamewright {

enum class RowDetail : std::uint8_t {
  summed,  // one row for each stack, thread and label set, without times: memory follows the distinct stacks
  per_sample,  // every row as it was added, in that order, with its time
};

// Makes a Profile. Asking twice for the same string, module, frame, thread or stack gives the same id.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(RowDetail detail = RowDetail::summed);
  // With the metrics and metadata of `profile`, and no rows.
  static ProfileBuilder like(const Profile& profile, RowDetail detail);

  StringId string(std::string_view text) { return profile_.strings_.intern(text); }
  ModuleId module(std::string_view path, std::string_view build_id = {}, AddressRange range = {});
  // A new id, even for a path and build id that another has.
  ModuleId distinct_module(std::string_view path, std::string_view build_id, AddressRange range);
  LocationId location(const Location& location);
  FrameId frame(const Frame& frame);
  FrameId frame(std::string_view function, FrameKind kind = FrameKind::user,
                ModuleId module = ModuleId::none);
  ThreadId thread(const Thread& thread);
  LabelSetId labels(LabelSet labels);

  StackId stack(StackId caller, FrameId frame) { return profile_.stacks_.child(caller, frame); }
  // Where a thread's stacks start: at its name, or at the root when it has none.
  StackId thread_root(ThreadId thread);

  // The first is the default. Rows added before hold 0 for a new metric.
  MetricId add_metric(Metric metric);
  void set_default_metric(MetricId id) { profile_.default_metric_ = id; }
  // Gives a metric more decimal places, multiplying the values added so far. Throws Error on overflow.
  void raise_scale(MetricId id, int scale);
  // Sets the values added so far to 0.
  void clear_values(MetricId id);

  // `values` go with the metrics in order; missing ones are 0. `time` is in nanoseconds from the start.
  // Throws Error, without a place, on a negative value or when a total would overflow.
  void add_row(StackId stack, ThreadId thread, std::span<const std::int64_t> values,
               std::optional<std::int64_t> time = std::nullopt, LabelSetId labels = LabelSetId::none);

  RowDetail detail() const { return detail_; }
  Metadata& metadata() { return profile_.metadata_; }

  // What has been added so far.
  const Profile& peek() const { return profile_; }

  // A profile with no metric gets an empty "samples".
  Profile build() &&;

 private:
  std::uint32_t& summed_row(StackId stack, ThreadId thread, LabelSetId labels);
  std::size_t row_for(StackId stack, ThreadId thread, LabelSetId labels);

  Profile profile_;
  RowDetail detail_;
  bool every_row_timed_ = true;
  absl::flat_hash_map<Frame, FrameId> frame_ids_;
  absl::flat_hash_map<Location, LocationId> location_ids_;
  absl::flat_hash_map<LabelSet, LabelSetId> label_set_ids_;
  absl::flat_hash_map<Module, ModuleId> module_ids_;
  absl::flat_hash_map<Thread, ThreadId> thread_ids_;
  // Most stacks have one row, found by position. Only those of further threads or labels need a hash.
  std::vector<std::uint32_t> first_rows_;
  absl::flat_hash_map<std::tuple<StackId, ThreadId, LabelSetId>, std::uint32_t> further_rows_;
};

}  // namespace flamewright
