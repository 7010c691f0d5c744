#include <bpf/bpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sampler.skel.h>

#include <bit>
#include <cerrno>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/resolve/files/proc.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/kernel_probes.hpp"
#include "collector/capture/own_frames.hpp"
#include "collector/capture/probe_spec.hpp"
#include "collector/capture/probes.hpp"
#include "collector/capture/sources/modes.hpp"
#include "collector/machine/cgroups.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kMostProbedThreads = 32'768;

// Its place in struct pt_regs.
std::uint32_t argument_offset(const ProbeSpec& spec) {
  constexpr std::array<std::uint32_t, 6> kWords{REGISTER_ARGUMENT_0, REGISTER_ARGUMENT_1,
                                                REGISTER_ARGUMENT_2, REGISTER_ARGUMENT_3,
                                                REGISTER_ARGUMENT_4, REGISTER_ARGUMENT_5};
  for (std::size_t index = 0; index < kWords.size(); ++index) {
    if (spec.weight == fmt::format("arg{}", index)) return 8 * kWords[index];
  }
  throw Error(spec.probe, fmt::format("has no argument '{}'", spec.weight), "Give one of arg0 to arg5.");
}

// A return probe replaces the return address, which unwinders in the program then don't know.
std::optional<Problem> check_timing(const ProbeSpec& spec, const std::string& path) {
  const auto elf = ElfFile::parse(RegularFile::open(path));
  if (elf && (elf->section(".go.buildinfo") != nullptr || elf->section(".gopclntab") != nullptr))
    throw Error(spec.probe, "is in a Go program, which a return probe would crash",
                fmt::format("Use {} wall.", Setting::mode));
  if (!elf || elf->section(".gcc_except_table") == nullptr || module_basename(path).starts_with("libc.so"))
    return std::nullopt;
  return Problem{spec.probe, "an exception that leaves a timed function ends the program",
                 fmt::format("If it can throw, use {} wall.", Setting::mode)};
}

class ProbeSource final : public EventSource {
 public:
  ProbeSource(const CaptureOptions& options, const EventRequest& request)
      : EventSource(options, {.event = request.event, .needs_bpf = request.event}, request.index),
        spec_(parse_probe(request.event)) {
    settings_.is_timed = spec_.timed ? 1 : 0;
    if (spec_.family == "tracepoint") {
      find_tracepoint();
    } else if (spec_.family == "kprobe") {
      find_kprobe();
    } else {
      find_uprobe(request.pid);
    }
    if (!spec_.weight.empty() && spec_.family != "tracepoint") {
      settings_.weight_offset = argument_offset(spec_);
      settings_.weight_bytes = 8;
    }
    const char* const counted = spec_.family == "tracepoint" ? "events" : "calls";
    traits_.metric = options.events.size() > 1 ? request.event
                     : spec_.timed             ? "latency"
                     : spec_.weight.empty()    ? counted
                                               : spec_.weight;
    if (spec_.timed) traits_.unit = kNanosecondsUnit;
  }

  void configure(sampler_bpf& programs) const override {
    bpf_program__set_autoload(entry_program(programs), true);
    programs.rodata->probe_words[index_] = std::bit_cast<__u64>(settings_);
    thin_events(programs);
    if (spec_.timed) {
      bpf_program__set_autoload(programs.progs.on_probe_return, true);
      bpf_map__set_max_entries(programs.maps.timed_calls, kMostProbedThreads);
    }
    if (is_in_kernel()) {
      bpf_program__set_autoload(programs.progs.on_fork, true);
      bpf_map__set_max_entries(programs.maps.listed_targets, kMostProbedThreads);
    }
  }

  void attach(sampler_bpf& programs) const override {
    if (is_in_kernel() && programs.links.on_fork == nullptr)
      programs.links.on_fork = link_program(programs.progs.on_fork);
  }

  // Returns first, so that no call is entered whose end would be missed.
  void plan(EventPlan& plan, const sampler_bpf* programs) const override {
    std::vector<PlannedEvent>& probes = is_in_kernel() ? plan.global_probes : plan.probes;
    for (const perf_event_attr& event : returns_)
      probes.push_back({event, bpf_program__fd(programs->progs.on_probe_return), index_});
    for (const perf_event_attr& event : entries_)
      probes.push_back({event, bpf_program__fd(entry_program(*programs)), index_});
  }

  void aim_at(const Targets& targets) override {
    if (!is_in_kernel()) return;
    if (targets.whole_machine) programs_->bss->target_kind = FW_ALL_TARGETS;
    if (targets.command_pid != 0) on_attached(std::span(&targets.command_pid, 1));
    if (targets.cgroup.empty()) return;
    const std::string directory = cgroup_directory(targets.cgroup);
    const UniqueFd cgroup(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const int only = 0, descriptor = cgroup.get();
    if (bpf_map_update_elem(bpf_map__fd(programs_->maps.target_cgroup), &only, &descriptor, BPF_ANY) != 0)
      throw system_error(errno, directory, "can't be followed by a kernel probe",
                         fmt::format("That takes cgroup2. Use {}.", Setting::pid));
    programs_->bss->target_kind = FW_CGROUP_TARGETS;
  }

  void on_attached(std::optional<std::span<const std::int32_t>> pids) override {
    const std::uint8_t present = 1;
    if (!is_in_kernel() || !pids) return;
    for (const std::int32_t pid : *pids)
      bpf_map_update_elem(bpf_map__fd(programs_->maps.listed_targets), &pid, &present, BPF_ANY);
  }

  bool take(const fw_header& record) override {
    if (record.source != index_) return false;
    if (record.kind == FW_RECORD_ENTERED) {
      SampleEvent sample = decode_sample(record);
      if (sample.pid == 0) assembler_->on_name(name_without_pid(record));
      const auto unwound = assembler_->unwind(sample);
      if (!unwound) return true;
      const Call call{*unwound, sample.pid, sample.time, static_cast<std::int64_t>(record.weight)};
      if (!calls_.insert_or_assign(sample.tid, call).second) ++unreturned_;
    } else if (record.kind == FW_RECORD_RETURNED) {
      if (const auto call = calls_.extract(static_cast<std::int32_t>(record.tid))) {
        const auto time = static_cast<std::int64_t>(record.time);
        add_call(call.mapped(), time - static_cast<std::int64_t>(record.amount), time);
      }
    } else {
      return EventSource::take(record);
    }
    return true;
  }

  // Calls that are under way are in both profiles, each with its part.
  InnermostFilter own_frames() const override { return is_in_kernel() ? is_tracing_frame : nullptr; }

  void cut(ProfileCut& cut) override {
    const std::size_t before = calls_.size();
    absl::erase_if(calls_,
                   [](const auto& entry) { return !proc::thread_exists(entry.second.pid, entry.first); });
    unreturned_ += static_cast<std::int64_t>(before - calls_.size());
    for (auto& [tid, call] : calls_) {
      add_call(call, call.since, cut.end);
      cut.still_needed.push_back(&call.sample);
    }
    if (const std::int64_t calls = std::exchange(unreturned_, 0)) {
      cut.notes.push_back(
          {"unreturned-calls",
           fmt::format("Left out {} of {} whose return was not seen.", counted(calls, "call"), spec_.probe),
           spec_.probe});
    }
    if (const auto events = static_cast<std::int64_t>(
            __atomic_exchange_n(&programs_->bss->unweighed[index_], 0, __ATOMIC_RELAXED))) {
      cut.notes.push_back({"unweighed-events",
                           fmt::format("Left out {} of {} whose {} was negative or above 2^40.",
                                       counted(events, "event"), spec_.probe, spec_.weight),
                           spec_.probe});
    }
  }

 private:
  struct Call {
    UnwoundSample sample;
    std::int32_t pid = 0;
    std::int64_t since = 0;
    std::int64_t weight = 0;  // how many calls it stands for
  };

  bool is_in_kernel() const { return settings_.fires_everywhere != 0; }

  bpf_program* entry_program(const sampler_bpf& programs) const {
    return spec_.family == "tracepoint" ? programs.progs.on_tracepoint : programs.progs.on_probe;
  }

  void find_tracepoint() {
    const Tracepoint tracepoint(spec_.probe);
    entries_.push_back(tracepoint.event());
    settings_.fires_everywhere = 1;
    if (spec_.weight.empty()) return;
    const TracepointField field = tracepoint.field(spec_.weight);
    settings_.weight_offset = field.offset;
    settings_.weight_bytes = field.bytes;
    settings_.is_signed = field.is_signed ? 1 : 0;
  }

  void find_kprobe() {
    place_ = spec_.probe.substr(spec_.family.size() + 1);
    entries_.push_back(kprobe_event(place_, false));
    if (spec_.timed) returns_.push_back(kprobe_event(place_, true));
    settings_.fires_everywhere = 1;
  }

  void find_uprobe(std::int32_t pid) {
    const ProbeSites probe = find_probe(spec_.probe, pid);
    place_ = probe.path;
    if (spec_.timed) traits_.caveat = check_timing(spec_, place_);
    for (const ProbeSite& site : probe.sites) {
      entries_.push_back(uprobe_event(place_, site, false));
      if (spec_.timed) returns_.push_back(uprobe_event(place_, site, true));
    }
    traits_.probes_each_process = true;
    if (!probe.caveat.empty()) traits_.caveat = {.what = probe.caveat};
  }

  void add_call(const Call& call, std::int64_t since, std::int64_t end) {
    const std::int64_t nanos = end - std::max(since, assembler_->start());
    if (nanos > 0) assembler_->add_row(call.sample, end, {{metric_, nanos * call.weight}});
  }

  ProbeSpec spec_;
  std::string place_;  // a file or a kernel function, to which the events point
  fw_probe_settings settings_{};
  std::vector<perf_event_attr> entries_, returns_;
  absl::flat_hash_map<std::int32_t, Call> calls_;  // by thread
  std::int64_t unreturned_ = 0;
};

}  // namespace

std::unique_ptr<EventSource> probe_source(const CaptureOptions& options, const EventRequest& request) {
  return std::make_unique<ProbeSource>(options, request);
}

}  // namespace flamewright
