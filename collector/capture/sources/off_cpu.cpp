#include <bpf/bpf.h>
#include <fmt/format.h>
#include <sampler.skel.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/time.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/own_frames.hpp"
#include "collector/capture/sources/modes.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kMostWatchedThreads = 32'768;
constexpr std::int64_t kSweepNanos = kNanosPerSecond / 4;

// A block's stack comes when it begins or when a sweep finds it, and its weight when it ends.
// docs/architecture.md has the states.
class OffCpuSource final : public EventSource {
 public:
  OffCpuSource(const CaptureOptions& options, bool wall)
      : EventSource(options, {.event = "cpu-clock",
                              .metric = options.mode,
                              .unit = kNanosecondsUnit,
                              .needs_bpf = fmt::format("{} {}", Setting::mode, options.mode),
                              .expected_rate = options.frequency_hz}),
        wall_(wall) {}

  void configure(sampler_bpf& programs) const override {
    for (bpf_program* program : {programs.progs.on_switch_out, programs.progs.on_switch_in,
                                 programs.progs.on_waking, programs.progs.sweep})
      bpf_program__set_autoload(program, true);
    auto& settings = *programs.rodata;
    settings.count_preemption = wall_ ? 1 : 0;
    settings.sample_wakers = options_.wakers ? 1 : 0;
    settings.window_nanos = kNanosPerSecond / 4;
    settings.thread_budget = options_.frequency_hz / 4 + 1;
    settings.cpu_budget = 8 * settings.thread_budget;
    bpf_map__set_max_entries(programs.maps.threads, kMostWatchedThreads);
    bpf_map__set_max_entries(programs.maps.adoptees, kMostWatchedThreads);
  }

  void attach(sampler_bpf& programs) const override {
    programs.links.on_switch_in = link_program(programs.progs.on_switch_in);
    programs.links.on_waking = link_program(programs.progs.on_waking);
    programs.links.sweep = link_program(programs.progs.sweep);
  }

  void plan(EventPlan& plan, const sampler_bpf* programs) const override {
    plan.sampling.push_back(
        {sampling_event(PERF_COUNT_SW_CONTEXT_SWITCHES), bpf_program__fd(programs->progs.on_switch_out)});
  }

  void start(ProfileAssembler& assembler, sampler_bpf* programs, std::function<void()> catch_up) override {
    EventSource::start(assembler, programs, std::move(catch_up));
    constexpr auto kNone = ProfileAssembler::SampleCount::none;
    waits_ = assembler.metric({std::string(kWaitsMetric), std::string(kCountUnit)}, kNone);
    ready_ = assembler.metric({std::string(kReadyMetric), std::string(kNanosecondsUnit)}, kNone);
  }

  // Starts watching the threads that are asleep already.
  void on_attached(std::optional<std::span<const std::int32_t>> pids) override {
    const int adoptees = bpf_map__fd(programs_->maps.adoptees);
    const std::span listed = pids.value_or(std::span<const std::int32_t>());
    const std::uint8_t present = 1;
    for (const std::int32_t pid : listed) bpf_map_update_elem(adoptees, &pid, &present, BPF_ANY);
    programs_->bss->adopt = pids ? FW_ADOPT_LISTED : FW_ADOPT_ALL;
    sweep_once(monotonic_now());
    programs_->bss->adopt = FW_ADOPT_NONE;
    for (const std::int32_t pid : listed) bpf_map_delete_elem(adoptees, &pid);
  }

  bool take(const fw_header& record) override {
    if (record.kind == FW_RECORD_BLOCKED) begin_block(record);
    if (record.kind == FW_RECORD_WOKEN) end_block(reinterpret_cast<const fw_woken&>(record));
    if (record.kind == FW_RECORD_WAKER) note_waker(record);
    return record.kind == FW_RECORD_BLOCKED || record.kind == FW_RECORD_WOKEN ||
           record.kind == FW_RECORD_WAKER;
  }

  void poll(std::int64_t now) override {
    if (now < next_sweep_) return;
    sweep(now - kNanosPerSecond / 1'000);  // younger blocks would mostly end during the copy
    next_sweep_ = now + kSweepNanos;
  }

  // While the events run, so that no block is ended but not reported, nor the other way round.
  std::int64_t prepare_cut(std::int64_t time) override { return sweep(time); }

  // Threads that are still blocked are in both profiles, each with its part.
  InnermostFilter own_frames() const override { return options_.wakers ? is_tracing_frame : nullptr; }

  void cut(ProfileCut& cut) override {
    for (auto& [tid, block] : blocks_) {
      const std::int64_t since = std::max(block.since, assembler_->start());
      if (since < cut.asked) add_block(block, since, cut.end, cut.end, 1);
      cut.still_needed.push_back(&block.sample);
      if (block.waker) cut.still_needed.push_back(&*block.waker);
    }
    futex_names_.clear();
    if (const std::int64_t preempted = std::exchange(preempted_nanos_, 0);
        preempted > assembler_->total(metric_) / 20) {
      cut.notes.push_back(
          {"preempted", fmt::format("Of the time off the CPU, {} was spent ready to run: other work had the "
                                    "CPUs, or a quota ran out.",
                                    format_duration(static_cast<double>(preempted)))});
    }
  }

 private:
  struct Block {
    UnwoundSample sample;
    std::int64_t since = 0;
    bool preempted = false;
    std::string futex;
    std::optional<UnwoundSample> waker;
    bool is_counted = false;  // by an earlier profile
  };

  std::string name_futex(const SampleEvent& sample, const FutexWait& futex) {
    const auto [entry, is_new] = futex_names_.try_emplace({sample.pid, futex.address});
    if (is_new) entry->second = assembler_->resolver().variable_at(sample, futex.address);
    if (!entry->second.empty()) return entry->second;
    return fmt::format("{:#x}{}", futex.address,
                       futex.is_private ? fmt::format(" in pid {}", sample.pid) : "");
  }

  void begin_block(const fw_header& record) {
    SampleEvent sample = decode_sample(record);
    if (wall_) sample.marker = kOffCpuMarker;
    const auto unwound = assembler_->unwind(sample);
    if (!unwound) return;
    Block& block = blocks_[sample.tid] = {*unwound, sample.time, (record.flags & FW_PREEMPTED) != 0};
    if (const auto futex = futex_wait_in(record); futex && !block.preempted)
      block.futex = name_futex(sample, *futex);
  }

  void note_waker(const fw_header& record) {
    const auto block = blocks_.find(static_cast<std::int32_t>(record.subject));
    if (block == blocks_.end()) return;
    SampleEvent sample = decode_sample(record);
    Resolver& resolver = assembler_->resolver();
    const bool kernel_only = (record.flags & FW_KERNEL_ONLY) != 0;
    block->second.waker =
        kernel_only || resolver.is_in_interrupt(sample)
            ? resolver.unwind_kernel(sample, kernel_only ? name_without_pid(record).name : "")
            : assembler_->unwind(sample);
  }

  // The record's weight is the number of blocks that this one stands for.
  void end_block(const fw_woken& woken) {
    auto block = blocks_.extract(static_cast<std::int32_t>(woken.header.tid));
    const auto time = static_cast<std::int64_t>(woken.header.time);
    const auto since = std::max(static_cast<std::int64_t>(woken.since), assembler_->start());
    if (!block || woken.header.weight == 0 || time <= since) return;
    const auto ready_since =
        woken.ready_since >= woken.since ? static_cast<std::int64_t>(woken.ready_since) : time;
    add_block(block.mapped(), since, std::clamp(ready_since, since, time), time,
              static_cast<std::int64_t>(woken.header.weight));
    assembler_->extend_to(time);
  }

  void add_block(Block& block, std::int64_t since, std::int64_t ready_since, std::int64_t end,
                 std::int64_t weight) {
    UnsymbolizedProfile& profile = assembler_->resolver().profile();
    ProfileBuilder& builder = profile.builder();
    const LabelSetId labels =
        block.futex.empty() ? LabelSetId::none
                            : builder.labels({{builder.string(kFutexLabel), builder.string(block.futex)}});
    const std::int64_t nanos = (end - since) * weight;
    assembler_->add_row(block.waker ? profile.woken_by(block.sample, *block.waker) : block.sample, since,
                        {{metric_, nanos},
                         {waits_, std::exchange(block.is_counted, true) ? 0 : weight},
                         {ready_, block.preempted ? nanos : (end - ready_since) * weight}},
                        1, labels);
    if (block.preempted) preempted_nanos_ += nanos;
  }

  // Samples each watched thread that has been off the CPU since `time` or longer. Returns how many must wait
  // for another sweep, because the ring is half full.
  std::int64_t sweep_once(std::int64_t time) {
    programs_->bss->postponed = 0;
    programs_->bss->claim_before = time;
    const UniqueFd iterator(bpf_iter_create(bpf_link__fd(programs_->links.sweep)));
    // The program writes nothing here, so one read goes through all tasks, or a million of them.
    for (char unused = 0; !iterator || ::read(iterator.get(), &unused, 1) < 0;) {
      if (!iterator || (errno != EAGAIN && errno != EINTR))
        throw system_error(errno, {}, "cannot look for blocked threads");
    }
    return programs_->bss->postponed;
  }

  // Empties the ring and sweeps, for as long as that helps. Returns how many threads could not be sampled.
  std::int64_t sweep(std::int64_t time) {
    for (std::int64_t before = std::numeric_limits<std::int64_t>::max();;) {
      catch_up_();
      const std::int64_t left = sweep_once(time);
      if (left == 0 || left >= std::exchange(before, left)) return left;
    }
  }

  bool wall_;
  MetricId waits_{}, ready_{};
  absl::flat_hash_map<std::pair<std::int32_t, std::uint64_t>, std::string>
      futex_names_;                                  // by pid and address
  absl::flat_hash_map<std::int32_t, Block> blocks_;  // by thread
  std::int64_t preempted_nanos_ = 0;                 // in this profile
  std::int64_t next_sweep_ = 0;
};

}  // namespace

std::unique_ptr<EventSource> off_cpu_source(const CaptureOptions& options, bool wall) {
  return std::make_unique<OffCpuSource>(options, wall);
}

}  // namespace flamewright
