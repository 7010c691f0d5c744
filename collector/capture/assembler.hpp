#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "analyzer/resolve/unsymbolized_profile.hpp"
#include "collector/capture/event.hpp"
#include "collector/capture/options.hpp"
#include "collector/capture/raw_events.hpp"

namespace flamewright {

// Makes profiles of raw events: it weighs and times the samples that the Resolver unwinds.
class ProfileAssembler final : public RawEventSink {
 public:
  // The first profile begins at `start`.
  ProfileAssembler(const CaptureOptions& options, const Event& event, ResolverOptions resolving,
                   std::int64_t start);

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
  void on_blocked(SampleEvent& sample, std::int64_t time, bool preempted) override;
  void on_woken(std::int32_t tid, std::int64_t since, std::int64_t time, std::int64_t blocks) override;

  // Ends the profile at `time`, or at its last sample if that is later, and begins the next there. Threads
  // that are still blocked are in both, each with its part. Of the metadata, sets the duration and the
  // counters.
  UnsymbolizedProfile cut(std::int64_t time);
  void release_binaries() { resolver_.release_binaries(); }

  std::int64_t start() const { return start_; }
  // Since the first profile began.
  std::int64_t samples() const { return samples_; }
  std::int64_t event_weight() const { return event_weight_; }

 private:
  struct Block {
    UnwoundSample sample;
    std::int64_t since = 0;
    bool preempted = false;
  };

  std::string cgroup_label(std::int32_t pid) const;
  bool is_awaited(std::int32_t pid) const { return awaited_pid_ != 0 && pid == awaited_pid_; }
  const std::string& meet(std::int32_t pid);
  UnwoundSample unwind(SampleEvent& sample);
  void add(const UnwoundSample& sample, std::int64_t time, std::int64_t weight);
  void add_block(const Block& block, std::int64_t time, std::int64_t nanos);
  void forget_ended_processes();

  Resolver resolver_;
  bool marks_off_cpu_;
  std::int32_t awaited_pid_ = 0;
  std::string hidden_cgroup_;
  std::int64_t start_;
  std::int64_t latest_ = 0;
  std::int64_t samples_ = 0;
  std::int64_t event_weight_ = 0;
  std::int64_t preempted_nanos_ = 0;                        // in this profile
  absl::flat_hash_map<std::int32_t, std::string> cgroups_;  // of each process whose mappings are known
  absl::flat_hash_map<std::int32_t, Block> blocks_;         // by thread
  std::vector<std::int32_t> ended_;
};

}  // namespace flamewright
