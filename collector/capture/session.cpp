#include "collector/capture/session.hpp"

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
#include "collector/capture/accounting.hpp"
#include "collector/capture/assembler.hpp"
#include "collector/capture/kernel_symbols.hpp"
#include "collector/capture/perf_events.hpp"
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

}  // namespace

class Session::State {
 public:
  State(const Targets& targets, CaptureOptions chosen, Observer& observer);

  void add_process(std::int32_t id);
  void deliver_until(std::int64_t time);
  std::int64_t sweep(std::int64_t time);
  ProfileBuilder cut(bool last);
  Shortfalls shortfalls() const;
  bool watches_blocks() const { return options.mode != CaptureMode::cpu; }

  CaptureOptions options;
  Event event;
  std::unique_ptr<BpfSampler> bpf;
  LiveKernelNames kernel_names;
  std::optional<ProfileAssembler> assembler;
  std::optional<PerfEvents> perf;
  std::int64_t next_sweep = 0;

 private:
  void fall_back(Problem problem);
  void choose_rate_and_event();
  std::deque<PerfBuffer> load_sampler();
  void attach(const Targets& targets);

  Observer& observer_;
  std::vector<std::string> standing_notes_;
  std::int64_t epoch_offset_ = wall_clock_now() - monotonic_now();
  bool follows_threads_ = true;
  std::int64_t unswept_ = 0;
  Shortfalls accounted_;
};

Session::State::State(const Targets& targets, CaptureOptions chosen, Observer& observer)
    : options(std::move(chosen)),
      event(parse_event(options.event, targets.pids.empty() ? 0 : targets.pids.front())),
      observer_(observer) {
  choose_rate_and_event();
  raise_descriptor_limit();
  std::deque<PerfBuffer> buffers = load_sampler();
  const std::size_t smallest = std::ranges::min_element(buffers, {}, &PerfBuffer::size)->size();
  EventPlan plan = plan_events(event, options, bpf.get(), smallest);
  kernel_names.also_ask(bpf.get());
  assembler.emplace(options, event, &kernel_names, monotonic_now());
  perf.emplace(std::move(buffers), std::move(plan), *assembler);
  attach(targets);
  if (!perf->plan().samples_kernel()) {
    fall_back(
        {.what = "time in the kernel is left out, since kernel.perf_event_paranoid allows only user code",
         .remedy = "'sudo sysctl kernel.perf_event_paranoid=1' brings it in."});
  }
}

// Says so now, and in every profile.
void Session::State::fall_back(Problem problem) {
  observer_.warn(problem);
  problem.what.front() = static_cast<char>(std::toupper(problem.what.front()));
  standing_notes_.push_back(fmt::format("{}. {}", problem.what, problem.remedy));
}

void Session::State::choose_rate_and_event() {
  if (watches_blocks() && options.event != "cpu-clock") {
    throw Error("--event", fmt::format("can't be combined with --mode {}, which measures time",
                                       mode_name(options.mode)));
  }
  if (event.name != options.event) {
    fall_back({.what = fmt::format("this machine has no '{}' counter, so CPU time is sampled instead",
                                   options.event),
               .remedy = "In a virtual machine, counters need the host's PMU passed through."});
  }
  const std::int64_t most = read_sysctl("kernel/perf_event_max_sample_rate").value_or(options.frequency_hz);
  if (options.frequency_hz > most) {
    fall_back({.what = fmt::format("the rate is {} Hz, the most that the kernel allows", most),
               .remedy = "kernel.perf_event_max_sample_rate sets that limit."});
    options.frequency_hz = most;
  }
}

// Loads BPF while the first perf event waits for the kernel to switch its hooks on: both take a while.
std::deque<PerfBuffer> Session::State::load_sampler() {
  auto loading = std::async(std::launch::async, [this] {
    if (options.without_bpf) throw Error({}, "--no-bpf was given", "Leave it out to use BPF.");
    return std::make_unique<BpfSampler>(options, event.kind);
  });
  std::deque<PerfBuffer> buffers = open_buffers(options, event.kind, false);
  try {
    bpf = loading.get();
    return buffers;
  } catch (const Error& error) {
    const Problem& cause = error.problem();
    if (options.mode == CaptureMode::off_cpu || event.kind == EventKind::probe) {
      throw Error(event.kind == EventKind::probe ? event.name : "--mode off-cpu",
                  fmt::format("takes BPF, but {}", cause.what), cause.remedy);
    }
    fall_back({.what = fmt::format("plain perf events are used, since {}: deep stacks are cut short{}",
                                   cause.what, watches_blocks() ? ", and time off the CPU is missing" : ""),
               .remedy = cause.remedy});
  }
  options.mode = CaptureMode::cpu;
  buffers.clear();
  return open_buffers(options, event.kind, true);
}

void Session::State::attach(const Targets& targets) {
  if (targets.command_pid != 0) {
    assembler->await_exec(targets.command_pid);
    perf->attach_threads(targets.command_pid, std::span(&targets.command_pid, 1), true);
    return;
  }
  if (!proc_is_ours()) {
    throw Error("/proc", "is not that of the recorder's PID namespace",
                "Mount it anew, as 'unshare --mount-proc' does.");
  }
  follows_threads_ = !targets.whole_machine && targets.cgroup.empty();
  if (targets.whole_machine) {
    perf->attach_machine();
    if (watches_blocks()) bpf->adopt_all();
  } else if (!targets.cgroup.empty()) {
    const std::string folder = cgroup_folder(targets.cgroup);
    perf->attach_cgroup(folder);
    const std::vector<std::int32_t> members = processes_in_cgroup(folder);
    for (const std::int32_t pid : members) assembler->seed(pid);
    if (watches_blocks()) bpf->adopt(members);
  }
  for (const std::int32_t pid : targets.pids) add_process(pid);
}

void Session::State::add_process(std::int32_t id) {
  constexpr int kMostPasses = 8;
  const std::int32_t pid = reachable_process(id);
  // Threads started by one that had no events yet are found by listing again. Those that have inherited
  // theirs are known by their fork records, which must be read after the list.
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const std::vector<std::int32_t> tids = threads_of(pid);
    deliver_until(monotonic_now());
    if (!perf->attach_threads(pid, tids, false)) break;
    if (pass == 0) assembler->seed(pid);
    if (watches_blocks()) bpf->adopt(std::span(&pid, 1));
  }
  next_sweep = 0;
}

// A sample is unwound with the mappings of its moment, so the side band is kept exactly in step with the
// ring.
void Session::State::deliver_until(std::int64_t time) {
  if (bpf) bpf->deliver_until(time, *assembler, [this](std::int64_t next) { perf->deliver_until(next); });
  perf->deliver_until(time);
}

// Returns how many blocked threads could not be sampled.
std::int64_t Session::State::sweep(std::int64_t time) {
  for (std::int64_t before = std::numeric_limits<std::int64_t>::max();;) {
    deliver_until(monotonic_now());
    const std::int64_t left = bpf->sweep(time);
    if (left == 0 || left >= std::exchange(before, left)) return left;
  }
}

Shortfalls Session::State::shortfalls() const {
  const PerfTotals& events = perf->totals();
  const BpfTotals programs = bpf ? bpf->totals() : BpfTotals{};
  const bool comparable = follows_threads_ && event.kind == EventKind::clock &&
                          options.mode != CaptureMode::off_cpu && perf->plan().samples_kernel();
  return {.lost = bpf ? programs.lost + events.stray + unswept_ : events.lost,
          .lost_side_band = bpf ? events.lost : 0,
          .throttles = events.throttles,
          .invisible = programs.invisible,
          .thinned = programs.thinned,
          .late_probes = events.late_probes,
          .counted_nanos = comparable ? events.counted : 0,
          .sampled_nanos = assembler->event_weight()};
}

ProfileBuilder Session::State::cut(bool last) {
  const std::int64_t start = assembler->start(), end = monotonic_now();
  // Before the events stop, so that no block is ended but not reported, nor the other way round.
  if (watches_blocks()) unswept_ += sweep(end);
  if (last) perf->disable();
  perf->refresh_totals();
  deliver_until(monotonic_now());
  const Shortfalls total = shortfalls(), own = total.since(std::exchange(accounted_, total));
  if (!last) perf->release_ended(true);

  ProfileBuilder profile = assembler->cut(end);
  RunFacts& facts = profile.facts();
  describe_machine(facts);
  facts.event = event.name;
  facts.mode = mode_name(options.mode);
  facts.frequency_hz = options.frequency_hz;
  facts.start_time = start + epoch_offset_;
  if (!facts.account) facts.account.emplace();
  facts.account->lost = own.lost;
  const std::vector<std::string> losses = explain(own, options.frequency_hz);
  facts.notes.insert(facts.notes.begin(), losses.begin(), losses.end());
  facts.notes.insert(facts.notes.begin(), standing_notes_.begin(), standing_notes_.end());
  // Follow the clock when it is set or the machine has slept, but keep profiles exactly end to end otherwise.
  const std::int64_t offset = wall_clock_now() - monotonic_now();
  if (std::abs(offset - epoch_offset_) > kNanosPerSecond) epoch_offset_ = offset;
  return profile;
}

Session::Session(const Targets& targets, const CaptureOptions& options, Observer& observer)
    : state_(std::make_unique<State>(targets, options, observer)) {}

Session::~Session() = default;

void Session::add_process(std::int32_t pid) { state_->add_process(pid); }

void Session::drop_process(std::int32_t pid) {
  poll();
  state_->perf->detach(pid);
}

bool Session::has_targets() {
  state_->perf->release_ended(false);
  return !state_->perf->empty();
}

void Session::wait(std::span<const int> descriptors, std::int64_t most_nanos) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN});
  for (const PerfBuffer& buffer : state_->perf->buffers()) watched.push_back({buffer.descriptor(), POLLIN});
  if (state_->bpf) watched.push_back({state_->bpf->descriptor(), POLLIN});
  const std::int64_t nanos = std::clamp<std::int64_t>(most_nanos, 0, state_->options.poll_nanos);
  const timespec timeout{.tv_sec = nanos / kNanosPerSecond, .tv_nsec = nanos % kNanosPerSecond};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

void Session::poll() {
  const std::int64_t now = monotonic_now();
  if (state_->watches_blocks() && now >= state_->next_sweep) {
    // Younger blocks would mostly end during the copy.
    state_->sweep(now - kNanosPerSecond / 1'000);
    state_->next_sweep = now + kSweepNanos;
  }
  state_->deliver_until(now);
}

ProfileBuilder Session::cut() { return state_->cut(false); }
ProfileBuilder Session::finish() { return state_->cut(true); }

CaptureCounters Session::counters() const {
  const Shortfalls total = state_->shortfalls();
  return {.samples = state_->assembler->samples(),
          .lost = total.lost,
          .lost_side_band = total.lost_side_band,
          .throttles = total.throttles};
}

}  // namespace flamewright
