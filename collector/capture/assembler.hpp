#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/resolver.hpp"
#include "analyzer/resolve/unsymbolized_profile.hpp"
#include "collector/capture/raw_events.hpp"

namespace flamewright {

// The end of one profile, as the event sources add to it.
struct ProfileCut {
  std::int64_t asked = 0;
  std::int64_t end = 0;                      // that time, or the last sample's if it is later
  std::vector<UnwoundSample*> still_needed;  // by the next profile, to which they are moved over
  std::vector<Note> notes;
};

struct MetricValue {
  MetricId metric;
  std::int64_t value = 0;
};

// Makes profiles of raw events: it weighs and times the samples that the Resolver unwinds.
class ProfileAssembler final : public RawEventSink {
 public:
  // The first profile begins at `start`.
  ProfileAssembler(ResolverOptions resolving, std::int64_t start);

  // Adds it, unless there is one of that name. The first is the default, and that of on_sample().
  // Its sample_count is made here: none, the recording's, or one of its own for a further event.
  enum class SampleCount : std::uint8_t { none, shared, own };
  MetricId metric(Metric wanted, SampleCount count = SampleCount::shared);

  // For when a process ends, or execs another program.
  void on_program_end(std::function<void(std::int32_t pid, bool exec)> listener) {
    program_end_ = std::move(listener);
  }

  // Reads what /proc knows of a process. False when it can't.
  bool seed(std::int32_t pid);
  // Passes over the samples of `pid` until it has exec'd.
  void await_exec(std::int32_t pid) { awaited_pid_ = pid; }
  // Labels the samples in `cgroup`, which exists only for this recording, with ours.
  void hide_cgroup(std::string cgroup) { hidden_cgroup_ = std::move(cgroup); }

  void on_mapping(const MappingEvent& event) override;
  void on_fork(const ForkEvent& event) override;
  void on_name(const NameEvent& event) override;
  void on_exit(const ExitEvent& event) override;
  void on_gap() override;
  void on_sample(SampleEvent& sample, std::int64_t time, std::int64_t weight) override;

  // Empty for a sample that is passed over.
  std::optional<UnwoundSample> unwind(SampleEvent& sample);
  // The samples are counted for the first metric.
  void add_row(const UnwoundSample& sample, std::int64_t time, std::initializer_list<MetricValue> values,
               std::int64_t samples = 1, LabelSetId labels = LabelSetId::none);
  // Both of those.
  void add_sample(SampleEvent& sample, MetricId metric, std::int64_t time, std::int64_t weight);
  Resolver& resolver() { return resolver_; }
  // Keeps this profile from ending before `time`.
  void extend_to(std::int64_t time) { latest_ = std::max(latest_, time); }
  // In this profile.
  std::int64_t total(MetricId metric) const { return totals_[index_of(metric)]; }

  ProfileCut begin_cut(std::int64_t time) const { return {time, std::max(time, latest_)}; }
  // Ends the profile, and begins the next there. Of the metadata, sets the duration, counters and notes.
  UnsymbolizedProfile cut(const ProfileCut& cut);
  UnsymbolizedProfile so_far(std::int64_t now);
  void release_binaries() { resolver_.release_binaries(); }

  std::int64_t start() const { return start_; }
  // Since the first profile began.
  std::int64_t samples() const { return samples_; }
  std::int64_t event_weight() const { return event_weight_; }  // that add_sample() gave the default metric

 private:
  std::string cgroup_label(std::int32_t pid) const;
  const std::string& meet(std::int32_t pid);
  void forget_ended_processes();

  Resolver resolver_;
  std::function<void(std::int32_t, bool)> program_end_;
  std::vector<std::int64_t> row_;     // one value for each metric
  std::vector<std::int64_t> totals_;  // likewise, in this profile
  std::int32_t awaited_pid_ = 0;
  std::string hidden_cgroup_;
  std::int64_t start_;
  std::int64_t latest_ = 0;
  std::int64_t samples_ = 0;
  std::int64_t event_weight_ = 0;
  absl::flat_hash_map<std::int32_t, std::string> cgroups_;  // of each process whose mappings are known
  std::vector<std::int32_t> ended_;
};

}  // namespace flamewright
