#include "collector/capture/session.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <future>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/time.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/sources/modes.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

#ifdef FLAMEWRIGHT_RUNTIMES
#include "analyzer/runtimes/table.hpp"
#endif

namespace flamewright {
namespace {

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::deque<PerfBuffer> open_buffers(const CaptureOptions& options, const EventSources& sources,
                                    bool for_samples) {
  const bool eager =
      std::ranges::any_of(sources, [](const auto& source) { return source->traits().probes_each_process; });
  const std::vector<int> cpus = online_cpus();
  // Samples fill them fastest, but even then all of them together should fit what a user may lock.
  const std::size_t total = options.buffer_mib != 0 ? options.buffer_mib << 20 : 8 << 20;
  const std::size_t share = std::bit_floor(total / cpus.size() / (for_samples ? 1 : 8));
  std::deque<PerfBuffer> buffers;
  for (const int cpu : cpus) {
    buffers.emplace_back(cpu, std::max<std::size_t>(share, for_samples ? 512 << 10 : 256 << 10), eager);
  }
  return buffers;
}

Note as_note(const Problem& problem) {
  std::string note =
      problem.where.empty() ? problem.what : fmt::format("{}: {}", problem.where, problem.what);
  note.front() = absl::ascii_toupper(note.front());
  return {"recording-problem",
          fmt::format("{}.{}{}", note, problem.remedy.empty() ? "" : " ", problem.remedy),
          problem.remedy.empty() ? problem.what : problem.remedy};
}

}  // namespace

Session::Session(const Targets& targets, CaptureOptions options)
    : options_(std::move(options)), epoch_offset_(wall_clock_now() - monotonic_now()) {
  const std::int32_t pid = first_process(targets);
  choose_rate_and_sources(pid);
  raise_descriptor_limit();
  std::deque<PerfBuffer> buffers = load_sampler(pid);
  const std::size_t smallest = std::ranges::min_element(buffers, {}, &PerfBuffer::size)->size();
  sampler_bpf* programs = bpf_ ? &bpf_->programs() : nullptr;
  EventPlan plan;
  for (const auto& source : sources_) source->plan(plan, programs);
  plan.complete(options_, smallest);
  kernel_symbolizer_->also_ask(bpf_);
  assembler_.emplace(resolver_options(), monotonic_now());
  const auto catch_up = [this] { deliver_until(monotonic_now()); };
  for (const auto& source : sources_) source->start(*assembler_, programs, catch_up);
  for (const auto& source : sources_) source->aim_at(targets);
  perf_.emplace(std::move(buffers), std::move(plan), *assembler_);
  attacher_.emplace(targets, *perf_, *assembler_, sources_, catch_up);
  if (targets.whole_machine && !bpf_) {
    fallbacks_.push_back({.what = "without BPF, interrupt and softirq work on idle CPUs is left out",
                          .remedy = "'flamewright doctor' shows what BPF takes."});
  }
  if (!perf_->plan().samples_kernel()) {
    fallbacks_.push_back(
        {.what = "time in the kernel is left out, since kernel.perf_event_paranoid allows only user code",
         .remedy = "'sudo sysctl kernel.perf_event_paranoid=1' brings it in."});
  }
}

ResolverOptions Session::resolver_options() const {
  const std::int64_t chain_limit = read_sysctl("kernel/perf_event_max_stack").value_or(FW_CHAIN_FRAMES);
  ResolverOptions result{
      .unwind = options_.unwind,
      .max_depth = static_cast<std::size_t>(options_.max_depth),
      .chain_limit = static_cast<std::size_t>(std::min<std::int64_t>(chain_limit, FW_CHAIN_FRAMES)),
      .detail = options_.detail,
      .source_lines = !options_.without_lines,
      .kernel_symbolizer = kernel_symbolizer_,
      .runtimes = options_.runtimes};
#ifdef FLAMEWRIGHT_RUNTIMES
  if (result.runtimes.empty() && !options_.without_runtimes) result.runtimes = runtime_kinds();
#endif
  if (bpf_) result.configure_sampler = std::bind_front(&BpfSampler::configure_walker, bpf_);
  return result;
}

void Session::choose_rate_and_sources(std::int32_t pid) {
  const std::int64_t asked = options_.frequency_hz;
  const std::int64_t most = read_sysctl("kernel/perf_event_max_sample_rate").value_or(asked);
  options_.frequency_hz = std::min(asked, most);
  sources_ = sources_of(options_, pid);
  for (const auto& source : sources_) {
    if (const auto& caveat = source->traits().caveat) fallbacks_.push_back(*caveat);
  }
  if (asked > most) {
    fallbacks_.push_back({.what = fmt::format("the rate is {} Hz, the most that the kernel allows", most),
                          .remedy = "kernel.perf_event_max_sample_rate sets that limit."});
  }
}

// Loads BPF while the first perf event waits for the kernel to switch its hooks on: both take a while.
std::deque<PerfBuffer> Session::load_sampler(std::int32_t pid) {
  auto loading = std::async(std::launch::async, [this] {
    if (options_.without_bpf)
      throw Error({}, fmt::format("{} was given", Setting::no_bpf), "Leave it out to use BPF.");
    return load_programs(sources_, options_);
  });
  std::deque<PerfBuffer> buffers = open_buffers(options_, sources_, false);
  try {
    bpf_ = loading.get();
    return buffers;
  } catch (const Error& error) {
    const Problem& cause = error.problem();
    const std::string_view lost = mode_of(options_).lost_without_bpf;
    if (!lost.empty()) {
      options_.mode = capture_modes().front().name;
      options_.wakers = false;
      sources_ = sources_of(options_, pid);
    }
    for (const auto& source : sources_) {
      if (const std::string& blamed = source->traits().needs_bpf; !blamed.empty())
        throw Error(blamed, fmt::format("takes BPF, but {}", cause.what), cause.remedy);
    }
    fallbacks_.push_back(
        {.what = fmt::format("plain perf events are used, since {}: deep stacks are cut short{}", cause.what,
                             lost.empty() ? "" : fmt::format(", and {} is missing", lost)),
         .remedy = cause.remedy});
  }
  buffers.clear();
  return open_buffers(options_, sources_, true);
}

// A sample is unwound with the mappings of its moment, so the side band is kept exactly in step with the
// ring.
void Session::deliver_until(std::int64_t time) {
  const auto deliver = [this](const fw_header& record) {
    perf_->deliver_until(static_cast<std::int64_t>(record.time));
    for (const auto& source : sources_) {
      if (source->take(record)) return;
    }
  };
  if (bpf_) bpf_->deliver_until(time, deliver);
  perf_->deliver_until(time);
}

Shortfalls Session::shortfalls() const {
  const PerfTotals& events = perf_->totals();
  const BpfTotals programs = bpf_ ? bpf_->totals() : BpfTotals{};
  const bool timed = sources_.front()->traits().samples_cpu_time;
  const bool user_only = !perf_->plan().samples_kernel();
  const bool count_compares =
      timed && !user_only && !attacher_->includes_idle_time() && programs.invisible == 0;
  const CpuTime scheduled = timed ? attacher_->cpu_time() : CpuTime{};
  return {.kept = assembler_->samples(),
          .lost = bpf_ ? programs.lost + events.stray + lost_at_cuts_ : events.lost,
          .skipped = programs.skipped,
          .lost_side_band = bpf_ ? events.lost : 0,
          .missed_periods = events.missed_periods,
          .throttles = events.throttles,
          .invisible = programs.invisible,
          .thinned = programs.thinned,
          .late_probes = events.late_probes,
          .late_cpus = events.late_cpus,
          .failed_cpus = events.failed_cpus,
          .cgroup_leavers = attacher_->cgroup_leavers(),
          .counted_nanos = count_compares ? events.counted : 0,
          .scheduled_nanos = scheduled.user + (user_only ? 0 : scheduled.system),
          .sampled_nanos = assembler_->event_weight(),
          .by_thread = perf_->follows_threads(),
          .user_only = user_only};
}

ProfileBuilder Session::cut() {
  ProfileBuilder profile = cut_unsymbolized().symbolize();
  release_binaries();
  return profile;
}

void Session::describe(UnsymbolizedProfile& profile, std::int64_t start) const {
  for (const auto& source : sources_) {
    if (const InnermostFilter filter = source->own_frames()) profile.leave_out_innermost(filter);
  }
  Metadata& metadata = profile.metadata();
  describe_machine(metadata);
  metadata.event = options_.events.size() > 1 ? fmt::to_string(fmt::join(options_.events, ", "))
                                              : sources_.front()->traits().event;
  metadata.mode = options_.mode;
  metadata.frequency_hz = options_.frequency_hz;
  metadata.start_time = start + epoch_offset_;
}

UnsymbolizedProfile Session::so_far() {
  UnsymbolizedProfile profile = assembler_->so_far(monotonic_now());
  describe(profile, assembler_->start());
  profile.metadata().counters->lost = shortfalls().since(accounted_).lost;
  return profile;
}

UnsymbolizedProfile Session::end_profile(bool last) {
  const std::int64_t start = assembler_->start(), end = monotonic_now();
  for (const auto& source : sources_) lost_at_cuts_ += source->prepare_cut(end);
  attacher_->read_cpu_time();
  if (last) perf_->disable();
  deliver_until(monotonic_now());
  perf_->refresh_totals();
  const Shortfalls total = shortfalls(), own = total.since(std::exchange(accounted_, total));
  if (!last) perf_->release_ended(true);

  ProfileCut ending = assembler_->begin_cut(end);
  for (const auto& source : sources_) source->cut(ending);
  UnsymbolizedProfile profile = assembler_->cut(ending);
  describe(profile, start);
  Metadata& metadata = profile.metadata();
  metadata.counters->lost = own.lost;
  std::vector<Note> notes;
  std::ranges::transform(fallbacks_, std::back_inserter(notes), as_note);
  std::ranges::transform(attacher_->take_profiles_problems(), std::back_inserter(notes), as_note);
  std::ranges::move(explain(own, options_.frequency_hz), std::back_inserter(notes));
  metadata.notes.insert(metadata.notes.begin(), notes.begin(), notes.end());
  // Follow the clock when it is set or the machine has slept, but keep profiles exactly end to end otherwise.
  const std::int64_t offset = wall_clock_now() - monotonic_now();
  if (std::abs(offset - epoch_offset_) > kNanosPerSecond) epoch_offset_ = offset;
  return profile;
}

bool Session::has_targets() {
  perf_->release_ended(false);
  return !perf_->empty();
}

void Session::wait(std::span<const int> descriptors, std::int64_t most_nanos) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN});
  for (const PerfBuffer& buffer : perf_->buffers()) watched.push_back({buffer.descriptor(), POLLIN});
  if (bpf_) watched.push_back({bpf_->descriptor(), POLLIN});
  // A command's runtime is read only once its start has been seen, so the first polls come sooner.
  const std::int64_t nanos =
      std::clamp<std::int64_t>(most_nanos, 0, std::min(poll_nanos_, options_.poll_nanos));
  poll_nanos_ = std::min(poll_nanos_ + poll_nanos_ / 4, options_.poll_nanos);
  const timespec timeout{.tv_sec = nanos / kNanosPerSecond, .tv_nsec = nanos % kNanosPerSecond};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

void Session::poll() {
  const std::int64_t now = monotonic_now();
  for (const auto& source : sources_) source->poll(now);
  deliver_until(now);
  attacher_->follow(now);
}

}  // namespace flamewright
