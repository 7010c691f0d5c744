#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <sampler.skel.h>

#include <algorithm>
#include <random>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/recorder/heap_channel.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/heap/allocators.hpp"
#include "collector/capture/heap/ledger.hpp"
#include "collector/capture/own_frames.hpp"
#include "collector/capture/sources/modes.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kPreloadedInterval = 512 << 10;
// Every call traps anyway, so more samples add little.
constexpr std::int64_t kProbedInterval = 8 << 10;
constexpr std::uint32_t kMostAllocatingThreads = 32'768;
// Rows sum the actions of a tick, which grows with the profile, so that there are not many more than this.
constexpr std::int64_t kTicksInProfile = 500;

std::string bytes_text(std::int64_t bytes) { return format_value(bytes, {.unit = std::string(kBytesUnit)}); }

// Takes heap actions, from whichever program sends them, to the ledger.
class HeapSource : public EventSource {
 public:
  void start(ProfileAssembler& assembler, sampler_bpf* programs,
             std::function<void()> /*catch_up*/) override {
    assembler_ = &assembler;
    programs_ = programs;
    // Samples weigh unequally, so their count says nothing of a metric's noise.
    const auto add = [&](std::string_view name, std::string_view unit,
                         Aggregation aggregation = Aggregation::sum) {
      return assembler.metric(
          {.name = std::string(name), .unit = std::string(unit), .aggregation = aggregation},
          ProfileAssembler::SampleCount::none);
    };
    metric_ = add(kInuseSpaceMetric, kBytesUnit, Aggregation::gauge);
    inuse_objects_ = add(kInuseObjectsMetric, kCountUnit, Aggregation::gauge);
    alloc_space_ = add(kAllocSpaceMetric, kBytesUnit);
    alloc_objects_ = add(kAllocObjectsMetric, kCountUnit);
    peak_space_ = add(kPeakSpaceMetric, kBytesUnit, Aggregation::peak);
    freed_space_ = add(kFreedSpaceMetric, kBytesUnit);
    short_lived_ = add(kShortLivedMetric, kCountUnit);
    assembler.on_program_end([this](std::int32_t pid, bool exec) { end_program(pid, exec); });
  }

  bool take(const fw_header& record) override {
    if (record.kind != FW_RECORD_HEAP) return false;
    const auto pid = static_cast<std::int32_t>(record.pid), tid = static_cast<std::int32_t>(record.tid);
    const auto time = static_cast<std::int64_t>(record.time);
    advance_to(time);
    switch (record.action) {
      case FW_HEAP_REMAPPED:
        if (remapping_.erase(tid) == 0) break;
        [[fallthrough]];
      case FW_HEAP_ALLOCATED:
      case FW_HEAP_MAPPED:
        add_block(record);
        break;
      case FW_HEAP_FREED:
        ledger_.free(pid, record.subject, time);
        break;
      case FW_HEAP_RESIZING:
        ledger_.start_resize(pid, tid, record.subject, time);
        break;
      case FW_HEAP_NOT_RESIZED:
        ledger_.cancel_resize(pid, tid, record.subject);
        break;
      case FW_HEAP_UNMAPPED:
      case FW_HEAP_REMAPPING:
        if (ledger_.unmap(pid, record.subject, record.amount) && record.action == FW_HEAP_REMAPPING)
          remapping_.insert(tid);
        break;
      default:
        break;
    }
    return true;
  }

  InnermostFilter own_frames() const override { return is_allocator_frame; }

  void cut(ProfileCut& cut) override {
    ledger_.flush(rows_at(tick_start_));
    std::ranges::copy(ledger_.cut(rows_at(cut.end)), std::back_inserter(cut.still_needed));
    if (interval_ > 1) {
      cut.notes.push_back(
          {"heap-sampled",
           fmt::format("Allocations were sampled, at least once per {}, so the live bytes are known to "
                       "within {} (95%). {} 1 takes every one.",
                       bytes_text(interval_), bytes_text(std::llround(2 * ledger_.standard_error())),
                       Setting::heap_interval)});
    }
    if (std::exchange(lost_, programs_->bss->lost) != programs_->bss->lost) {
      cut.notes.push_back({"heap-lost", fmt::format("Lost allocations are missing from every figure, and a "
                                                    "lost free looks like a leak. Raise {} or {}.",
                                                    Setting::buffer, Setting::heap_interval)});
    }
  }

 protected:
  HeapSource(const CaptureOptions& options, std::int64_t usual_interval)
      : EventSource(options, {.event = "allocations",
                              .needs_bpf = fmt::format("{} heap", Setting::mode),
                              .expected_rate = 100'000}),
        interval_(options.heap.interval != 0 ? options.heap.interval : usual_interval) {}

  // The side band's records come without their times, and at most one poll late.
  virtual void end_program(std::int32_t pid, bool exec) {
    advance_to(monotonic_now());
    ledger_.end_program(pid, exec, rows_at(tick_start_));
  }

  std::int64_t interval_;

 private:
  HeapLedger::RowSink rows_at(std::int64_t time) {
    return [this, time](const UnwoundSample& sample, const HeapRow& row) {
      assembler_->add_row(sample, time,
                          {{metric_, row.inuse_space},
                           {inuse_objects_, row.inuse_objects},
                           {alloc_space_, row.alloc_space},
                           {alloc_objects_, row.alloc_objects},
                           {peak_space_, row.peak_space},
                           {freed_space_, row.freed_space},
                           {short_lived_, row.short_lived_objects}},
                          row.samples);
    };
  }

  void advance_to(std::int64_t time) {
    if (time - tick_start_ <=
        std::max(kNanosPerSecond / 1'000, (time - assembler_->start()) / kTicksInProfile))
      return;
    ledger_.flush(rows_at(std::exchange(tick_start_, time)));
  }

  // The figures come from the target's registers.
  void add_block(const fw_header& record) {
    constexpr std::uint64_t kAddressSpace = std::uint64_t{1} << 47;
    SampleEvent sample = decode_sample(record);
    sample.kernel_chain = {};
    const auto unwound = assembler_->unwind(sample);
    if (!unwound || std::max(record.amount, record.weight) > kAddressSpace) return;
    const HeapBlock block{record.subject, static_cast<std::int64_t>(record.amount),
                          static_cast<std::int64_t>(record.weight), sample.time};
    if (record.action == FW_HEAP_ALLOCATED) {
      ledger_.allocate(sample.pid, *unwound, block);
    } else {
      ledger_.map(sample.pid, *unwound, block);
    }
  }

  HeapLedger ledger_;
  MetricId inuse_objects_{}, alloc_space_{}, alloc_objects_{}, peak_space_{}, freed_space_{}, short_lived_{};
  absl::flat_hash_set<std::int32_t> remapping_;  // threads in an mremap of anonymous memory
  std::int64_t tick_start_ = 0;
  std::uint64_t lost_ = 0;
};

// The targets choose the samples. One probe serves them all, so a fork or an exec leaves no gap.
class PreloadedHeapSource final : public HeapSource {
 public:
  explicit PreloadedHeapSource(const CaptureOptions& options)
      : HeapSource(options, kPreloadedInterval),
        channel_(static_cast<int>(options.heap.channel)),
        probe_(find_probe(fmt::format("uprobe:{}:flamewright_heap_action", heap_library()), 0)) {
    std::random_device random;
    channel_.memory().interval = interval_;
    channel_.memory().batch = kLeastBatch;
    channel_.memory().token = std::uint64_t{random()} << 32 | random() | 1;
  }
  ~PreloadedHeapSource() override { channel_.memory().token = 0; }

  void configure(sampler_bpf& programs) const override {
    bpf_program__set_autoload(programs.progs.on_heap_action, true);
    programs.rodata->heap_token = channel_.memory().token;
  }

  void plan(EventPlan& plan, const sampler_bpf* programs) const override {
    plan.global_probes.push_back({uprobe_event(probe_.path, probe_.sites.front(), false),
                                  bpf_program__fd(programs->progs.on_heap_action)});
  }

  bool take(const fw_header& record) override {
    if (!HeapSource::take(record)) return false;
    if (record.action == FW_HEAP_PRELOADED) unannounced_.erase(static_cast<std::int32_t>(record.pid));
    if (record.action == FW_HEAP_ALLOCATED) {
      const auto& sample = reinterpret_cast<const fw_sample&>(record);
      const std::uint64_t bytes = sizeof sample + sample.stacks[FW_OWN_STACK].bytes + sample.runtime_bytes;
      sample_bytes_ = std::max(bytes, sample_bytes_ - sample_bytes_ / 256);
      channel_.memory().batch = std::max(kLeastBatch, programs_->rodata->ring_bytes / 8 / sample_bytes_);
    }
    channel_.memory().taken_until = std::max<std::uint64_t>(channel_.memory().taken_until, record.time);
    return true;
  }

  // So that a program does not wait for an action that was lost.
  void poll(std::int64_t now) override {
    channel_.memory().taken_until =
        std::max<std::uint64_t>(channel_.memory().taken_until, std::exchange(last_poll_, now));
  }

  void cut(ProfileCut& cut) override {
    HeapSource::cut(cut);
    const std::int64_t unseen = std::exchange(unseen_, 0) + std::ssize(std::exchange(unannounced_, {}));
    if (unseen == 0) return;
    cut.notes.push_back(
        {"heap-unseen",
         fmt::format("The allocations of {} are missing. A program that is static or set-user-ID, has its "
                     "own malloc, or "
                     "was started without LD_PRELOAD must be the command itself, or be attached to.",
                     counted(unseen, "program"))});
  }

 private:
  static constexpr std::uint64_t kLeastBatch = 32;

  void end_program(std::int32_t pid, bool exec) override {
    HeapSource::end_program(pid, exec);
    unseen_ += static_cast<std::int64_t>(unannounced_.erase(pid));
    if (exec) unannounced_.insert(pid);
  }

  HeapChannel channel_;
  ProbeSites probe_;
  absl::flat_hash_set<std::int32_t> unannounced_;  // since their exec
  std::int64_t unseen_ = 0;
  std::uint64_t sample_bytes_ = 0;  // of the largest of late
  std::uint64_t last_poll_ = 0;
};

// Every call of the allocator traps, and the BPF programs choose the samples.
class ProbedHeapSource final : public HeapSource {
 public:
  ProbedHeapSource(const CaptureOptions& options, std::int32_t pid)
      : HeapSource(options, kProbedInterval), allocators_(find_allocators(pid, options.heap.program)) {
    traits_.probes_each_process = true;
    if (!options.heap.program.empty()) {
      traits_.caveat = {
          .what =
              "the program is static or has its own malloc, so probes add several microseconds to each "
              "allocation and each free"};
      return;
    }
    traits_.caveat = {
        .what = fmt::format(
            "only allocations from now on are seen{}, and probes add several microseconds to each "
            "allocation and each free",
            pid == 0 ? ", of this machine's C library alone" : ""),
        .remedy = "A command that the recorder starts is seen from its start, and with far less overhead."};
  }

  void configure(sampler_bpf& programs) const override {
    bpf_program__set_autoload(programs.progs.on_allocator_entry, true);
    bpf_program__set_autoload(programs.progs.on_allocator_return, true);
    bpf_map__set_max_entries(programs.maps.heap_calls, kMostAllocatingThreads);
    programs.rodata->heap_interval = interval_;
  }

  // Frees and returns first. Otherwise a block could be seen, but not its end.
  void plan(EventPlan& plan, const sampler_bpf* programs) const override {
    const int entry = bpf_program__fd(programs->progs.on_allocator_entry);
    std::vector<PlannedEvent> resizes, allocations;
    for (const AllocatorSites& allocator : allocators_) {
      for (const auto& [site, function] : allocator.functions) {
        const bool frees = function == FW_FREE || function == FW_MUNMAP;
        const bool resizing = function == FW_REALLOC || function == FW_MREMAP;
        (frees      ? plan.probes
         : resizing ? resizes
                    : allocations)
            .push_back(
                {uprobe_event(allocator.path, site, false), entry, static_cast<std::uint64_t>(function)});
        if (!frees)
          plan.probes.push_back({uprobe_event(allocator.path, site, true),
                                 bpf_program__fd(programs->progs.on_allocator_return)});
      }
    }
    for (const auto* later : {&resizes, &allocations})
      std::ranges::copy(*later, std::back_inserter(plan.probes));
  }

 private:
  std::vector<AllocatorSites> allocators_;
};

}  // namespace

std::unique_ptr<EventSource> heap_source(const CaptureOptions& options, std::int32_t pid) {
  if (options.heap.channel >= 0) return std::make_unique<PreloadedHeapSource>(options);
  return std::make_unique<ProbedHeapSource>(options, pid);
}

}  // namespace flamewright
