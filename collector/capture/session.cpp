#include "collector/capture/session.hpp"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <future>
#include <limits>

#include "analyzer/base/time.hpp"
#include "collector/capture/privileges.hpp"
#include "collector/machine/cgroups.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kSweepNanos = kNanosPerSecond / 4;

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

// The process of `id`, which may be one of its threads. Throws Error.
std::int32_t reachable_process(std::int32_t id) {
  const std::string where = fmt::format("pid {}", id);
  const std::int32_t pid = process_of(id);
  if (pid == 0)
    throw Error(where, "no such process", "Pids are those that 'ps' shows where the recorder runs.");
  if (!UniqueFd(::open(fmt::format("/proc/{}/maps", pid).c_str(), O_RDONLY | O_CLOEXEC)) && errno == EACCES) {
    throw Error(where, "belongs to another user, or has made itself private",
                "Run the recorder with sudo, or give it CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH too.");
  }
  return pid;
}

std::deque<PerfBuffer> open_buffers(const CaptureOptions& options, EventKind kind, bool for_samples) {
  const std::vector<int> cpus = online_cpus();
  // Samples fill them fastest, but even then all of them together should fit what a user may lock.
  const std::size_t total = options.buffer_mib != 0 ? options.buffer_mib << 20 : 8 << 20;
  const std::size_t share = std::bit_floor(total / cpus.size() / (for_samples ? 1 : 8));
  std::deque<PerfBuffer> buffers;
  for (const int cpu : cpus) {
    buffers.emplace_back(cpu, std::max<std::size_t>(share, for_samples ? 512 << 10 : 256 << 10),
                         kind == EventKind::probe);
  }
  return buffers;
}

std::string fallback_note(Problem fallback) {
  fallback.what.front() = absl::ascii_toupper(fallback.what.front());
  return fmt::format("{}. {}", fallback.what, fallback.remedy);
}

}  // namespace

Session::Session(const Targets& targets, CaptureOptions options)
    : options_(std::move(options)),
      event_(parse_event(options_.event, targets.pids.empty() ? 0 : targets.pids.front())),
      epoch_offset_(wall_clock_now() - monotonic_now()) {
  choose_rate_and_event();
  raise_descriptor_limit();
  std::deque<PerfBuffer> buffers = load_sampler();
  const std::size_t smallest = std::ranges::min_element(buffers, {}, &PerfBuffer::size)->size();
  EventPlan plan = plan_events(event_, options_, bpf_.get(), smallest);
  kernel_names_.also_ask(bpf_.get());
  assembler_.emplace(options_, event_, &kernel_names_, monotonic_now());
  perf_.emplace(std::move(buffers), std::move(plan), *assembler_);
  attach(targets);
  if (!perf_->plan().samples_kernel()) {
    fallbacks_.push_back(
        {.what = "time in the kernel is left out, since kernel.perf_event_paranoid allows only user code",
         .remedy = "'sudo sysctl kernel.perf_event_paranoid=1' brings it in."});
  }
}

void Session::choose_rate_and_event() {
  if (watches_blocks() && options_.event != "cpu-clock") {
    throw Error("--event", fmt::format("can't be combined with --mode {}, which measures time",
                                       mode_name(options_.mode)));
  }
  if (event_.name != options_.event) {
    fallbacks_.push_back(
        {.what =
             fmt::format("this machine has no '{}' counter, so CPU time is sampled instead", options_.event),
         .remedy = "In a virtual machine, counters need the host's PMU passed through."});
  }
  const std::int64_t most = read_sysctl("kernel/perf_event_max_sample_rate").value_or(options_.frequency_hz);
  if (options_.frequency_hz > most) {
    fallbacks_.push_back({.what = fmt::format("the rate is {} Hz, the most that the kernel allows", most),
                          .remedy = "kernel.perf_event_max_sample_rate sets that limit."});
    options_.frequency_hz = most;
  }
}

// Loads BPF while the first perf event waits for the kernel to switch its hooks on: both take a while.
std::deque<PerfBuffer> Session::load_sampler() {
  auto loading = std::async(std::launch::async, [this] {
    if (options_.without_bpf) throw Error({}, "--no-bpf was given", "Leave it out to use BPF.");
    return std::make_unique<BpfSampler>(options_, event_.kind);
  });
  std::deque<PerfBuffer> buffers = open_buffers(options_, event_.kind, false);
  try {
    bpf_ = loading.get();
    return buffers;
  } catch (const Error& error) {
    const Problem& cause = error.problem();
    if (options_.mode == CaptureMode::off_cpu || event_.kind == EventKind::probe) {
      throw Error(event_.kind == EventKind::probe ? event_.name : "--mode off-cpu",
                  fmt::format("takes BPF, but {}", cause.what), cause.remedy);
    }
    fallbacks_.push_back(
        {.what = fmt::format("plain perf events are used, since {}: deep stacks are cut short{}", cause.what,
                             watches_blocks() ? ", and time off the CPU is missing" : ""),
         .remedy = cause.remedy});
  }
  options_.mode = CaptureMode::cpu;
  buffers.clear();
  return open_buffers(options_, event_.kind, true);
}

void Session::attach(const Targets& targets) {
  if (targets.command_pid != 0) {
    assembler_->await_exec(targets.command_pid);
    perf_->attach_threads(targets.command_pid, std::span(&targets.command_pid, 1), true);
    return;
  }
  if (!proc_is_ours()) {
    throw Error("/proc", "is not that of the recorder's PID namespace",
                "Mount it anew, as 'unshare --mount-proc' does.");
  }
  follows_threads_ = !targets.whole_machine && targets.cgroup.empty();
  if (targets.whole_machine) {
    perf_->attach_machine();
    if (watches_blocks()) bpf_->adopt_all();
  } else if (!targets.cgroup.empty()) {
    const std::string folder = cgroup_folder(targets.cgroup);
    perf_->attach_cgroup(folder);
    const std::vector<std::int32_t> members = processes_in_cgroup(folder);
    for (const std::int32_t pid : members) assembler_->seed(pid);
    if (watches_blocks()) bpf_->adopt(members);
  }
  for (const std::int32_t pid : targets.pids) add_process(pid);
}

void Session::add_process(std::int32_t id) {
  constexpr int kMostPasses = 8;
  const std::int32_t pid = reachable_process(id);
  // Threads started by one that had no events yet are found by listing again. Those that have inherited
  // theirs are known by their fork records, which must be read after the list.
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const std::vector<std::int32_t> tids = threads_of(pid);
    deliver_until(monotonic_now());
    if (!perf_->attach_threads(pid, tids, false)) break;
    if (pass == 0) assembler_->seed(pid);
    if (watches_blocks()) bpf_->adopt(std::span(&pid, 1));
  }
  next_sweep_ = 0;
}

// A sample is unwound with the mappings of its moment, so the side band is kept exactly in step with the
// ring.
void Session::deliver_until(std::int64_t time) {
  if (bpf_) bpf_->deliver_until(time, *assembler_, [this](std::int64_t next) { perf_->deliver_until(next); });
  perf_->deliver_until(time);
}

// Returns how many blocked threads could not be sampled.
std::int64_t Session::sweep(std::int64_t time) {
  for (std::int64_t before = std::numeric_limits<std::int64_t>::max();;) {
    deliver_until(monotonic_now());
    const std::int64_t left = bpf_->sweep(time);
    if (left == 0 || left >= std::exchange(before, left)) return left;
  }
}

Shortfalls Session::shortfalls() const {
  const PerfTotals& events = perf_->totals();
  const BpfTotals programs = bpf_ ? bpf_->totals() : BpfTotals{};
  const bool comparable = follows_threads_ && event_.kind == EventKind::clock &&
                          options_.mode != CaptureMode::off_cpu && perf_->plan().samples_kernel();
  return {.lost = bpf_ ? programs.lost + events.stray + unswept_ : events.lost,
          .lost_side_band = bpf_ ? events.lost : 0,
          .throttles = events.throttles,
          .invisible = programs.invisible,
          .thinned = programs.thinned,
          .late_probes = events.late_probes,
          .counted_nanos = comparable ? events.counted : 0,
          .sampled_nanos = assembler_->event_weight()};
}

ProfileBuilder Session::end_profile(bool last) {
  const std::int64_t start = assembler_->start(), end = monotonic_now();
  // Before the events stop, so that no block is ended but not reported, nor the other way round.
  if (watches_blocks()) unswept_ += sweep(end);
  if (last) perf_->disable();
  perf_->refresh_totals();
  deliver_until(monotonic_now());
  const Shortfalls total = shortfalls(), own = total.since(std::exchange(accounted_, total));
  if (!last) perf_->release_ended(true);

  ProfileBuilder profile = assembler_->cut(end);
  RunFacts& facts = profile.facts();
  describe_machine(facts);
  facts.event = event_.name;
  facts.mode = mode_name(options_.mode);
  facts.frequency_hz = options_.frequency_hz;
  facts.start_time = start + epoch_offset_;
  if (!facts.account) facts.account.emplace();
  facts.account->lost = own.lost;
  std::vector<std::string> notes;
  std::ranges::transform(fallbacks_, std::back_inserter(notes), fallback_note);
  std::ranges::move(explain(own, options_.frequency_hz), std::back_inserter(notes));
  facts.notes.insert(facts.notes.begin(), notes.begin(), notes.end());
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
  const std::int64_t nanos = std::clamp<std::int64_t>(most_nanos, 0, options_.poll_nanos);
  const timespec timeout{.tv_sec = nanos / kNanosPerSecond, .tv_nsec = nanos % kNanosPerSecond};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

void Session::poll() {
  const std::int64_t now = monotonic_now();
  if (watches_blocks() && now >= next_sweep_) {
    // Younger blocks would mostly end during the copy.
    sweep(now - kNanosPerSecond / 1'000);
    next_sweep_ = now + kSweepNanos;
  }
  deliver_until(now);
}

}  // namespace flamewright
