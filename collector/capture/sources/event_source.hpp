#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/base/error.hpp"
#include "collector/capture/assembler.hpp"
#include "collector/capture/bpf_sampler.hpp"
#include "collector/capture/event_plan.hpp"

namespace flamewright {

// One value of --event.
struct EventRequest {
  std::string event;
  std::uint16_t index = 0;  // among the recording's; its records carry this
  std::int32_t pid = 0;     // a process of the targets, or 0
};

// One thing that a recording measures, with the BPF programs, the perf events and the metric that this takes.
// A session has one source or several, and calls their functions in the order in which they stand here.
class EventSource {
 public:
  struct Traits {
    std::string event;   // as the metadata names it
    std::string metric;  // sources that give the same name add to one metric
    std::string_view unit = kCountUnit;
    std::string needs_bpf;               // the flag or event to blame; empty when plain perf events will do
    std::int64_t expected_rate = 2'000;  // samples a second on a busy CPU, by which the ring is sized
    bool samples_cpu_time = false;       // so that its weights can be checked against the scheduler's count
    bool probes_each_process = false;    // so that forks must be heard of at once
    std::optional<Problem> caveat;       // where it gives less than was asked for
  };

  virtual ~EventSource() = default;
  const Traits& traits() const { return traits_; }

  // Chooses its programs and their settings. None is loaded unless a source asks for it.
  virtual void configure(sampler_bpf& programs) const = 0;
  // Attaches those programs that no perf event runs. Throws Error.
  virtual void attach(sampler_bpf& /*programs*/) const {}
  // Adds its perf events. `programs` is null without BPF. Throws Error.
  virtual void plan(EventPlan& plan, const sampler_bpf* programs) const = 0;

  // Adds its metric. `catch_up` delivers all records up to now.
  virtual void start(ProfileAssembler& assembler, sampler_bpf* programs, std::function<void()> catch_up);
  // Before any of them has perf events. Throws Error.
  virtual void aim_at(const Targets& /*targets*/) {}
  // These processes have just got their perf events. Without a list, the whole machine has.
  virtual void on_attached(std::optional<std::span<const std::int32_t>> /*pids*/) {}
  // A record from the ring. False when it is another source's.
  virtual bool take(const fw_header& record);
  // Several times a second.
  virtual void poll(std::int64_t /*now*/) {}

  // A profile is about to end at `time`, and the events still run. Returns how many samples that lost.
  virtual std::int64_t prepare_cut(std::int64_t /*time*/) { return 0; }
  // Adds the rows of what is still under way, and its notes.
  virtual void cut(ProfileCut& /*cut*/) {}
  // For the frames that its own way of sampling adds to a stack. Null when there are none.
  virtual InnermostFilter own_frames() const { return nullptr; }

 protected:
  // `options` must outlive it.
  EventSource(const CaptureOptions& options, Traits traits, std::uint16_t index = 0)
      : options_(options), traits_(std::move(traits)), index_(index) {}

  // For events that are not sampled at a rate: when they come too fast, one stands for several.
  void thin_events(sampler_bpf& programs) const;

  const CaptureOptions& options_;
  Traits traits_;
  std::uint16_t index_;
  // These are set by start().
  ProfileAssembler* assembler_ = nullptr;
  sampler_bpf* programs_ = nullptr;
  std::function<void()> catch_up_;
  MetricId metric_{};
};

using EventSources = std::vector<std::unique_ptr<EventSource>>;

// Loads and attaches the programs of all. Throws Error.
std::unique_ptr<BpfSampler> load_programs(const EventSources& sources, const CaptureOptions& options);

}  // namespace flamewright
