#include "collector/capture/bpf_sampler.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <sampler.skel.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <exception>

#include "analyzer/base/process_stat.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/privileges.hpp"
#include "collector/machine/machine.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kMostWatchedThreads = 32'768;
constexpr std::uint32_t kMostWalkedPrograms = 2'048;

// Room for a quarter of a second of deep stacks, should the recorder be held up.
std::uint32_t ring_size(const CaptureOptions& options, EventKind kind) {
  constexpr std::int64_t kDeepStack = 16 << 10, kLeast = 4 << 20;
  if (options.buffer_mib != 0) return std::bit_ceil<std::uint32_t>(options.buffer_mib << 20);
  const auto cpus = static_cast<std::int64_t>(online_cpus().size());
  const std::int64_t rate =
      kind == EventKind::software || kind == EventKind::probe ? 2'000 : options.frequency_hz;
  const std::int64_t most = (cpus > 32 ? 32 : 16) << 20;
  return std::bit_ceil<std::uint32_t>(std::clamp(rate * cpus * kDeepStack / 4, kLeast, most));
}

std::uint32_t own_pid_namespace() {
  struct stat status{};
  if (::stat("/proc/self/ns/pid", &status) == 0) return static_cast<std::uint32_t>(status.st_ino);
  throw system_error(errno, "/proc/self/ns/pid", "cannot be read", "Mount /proc.");
}

Error load_failure(int code) {
  if (::access("/sys/kernel/btf/vmlinux", R_OK) != 0) {
    return {{}, "this kernel has no BTF", "Use one built with CONFIG_DEBUG_INFO_BTF, as distributions' are."};
  }
  if (code == EPERM) {
    return {{},
            "BPF is refused, though this process has the capabilities",
            "A container's seccomp profile, a user namespace or kernel lockdown forbids it: record from the "
            "host."};
  }
  return system_error(
      code, {}, "the kernel rejects the BPF programs",
      "They take Linux 5.15, or 5.18 off the CPU. FLAMEWRIGHT_BPF_LOG=1 shows the verifier's log.");
}

SampleEvent decode_sample(const fw_sample& sample) {
  const auto* rest = reinterpret_cast<const std::byte*>(&sample + 1);
  const auto take = [&rest](std::size_t size) { return std::span(std::exchange(rest, rest + size), size); };
  const auto take_chain = [&take](std::size_t size) {
    return std::span(reinterpret_cast<const std::uint64_t*>(take(size).data()), size / 8);
  };
  const std::uint32_t flags = sample.header.flags;
  SampleEvent event{.pid = static_cast<std::int32_t>(sample.header.pid),
                    .tid = static_cast<std::int32_t>(sample.header.tid)};
  if ((flags & FW_HAS_REGISTERS) != 0) {
    event.registers = Registers::from_pt_regs(
        std::bit_cast<std::array<std::uint64_t, FW_REGISTER_WORDS>>(sample.registers));
  }
  event.kernel_chain = take_chain(sample.kernel_chain_bytes);
  event.user_chain = take_chain(sample.user_chain_bytes);
  const auto take_stack = [&](fw_stack_role role) {
    const fw_stack& stack = sample.stacks[role];
    return StackCopy{stack.address, take(stack.bytes), stack.cut != 0};
  };
  event.stack = take_stack(FW_OWN_STACK);
  event.interrupted_stack = take_stack(FW_INTERRUPTED_STACK);
  event.switched_stack = take_stack(FW_SWITCHED_STACK);
  event.runtime_walker = sample.runtime_walker;
  event.runtime_data = take(sample.runtime_bytes);
  event.time = static_cast<std::int64_t>(sample.header.time);
  event.go = {sample.go.system_sp, sample.go.goroutine_low, sample.go.goroutine_high, sample.go.goroutine_sp,
              sample.go.goroutine_pc};
  return event;
}

// Tasks without a pid can't be looked up, so each of their samples brings a name.
NameEvent name_without_pid(const fw_sample& sample) {
  const std::string name(sample.comm, ::strnlen(sample.comm, sizeof sample.comm));
  // The idle tasks, "swapper/0" and so on, are one thread, as perf shows them.
  return {.name = name.starts_with("swapper/") ? "swapper" : name};
}

}  // namespace

struct BpfSampler::Delivery {
  std::int64_t until;
  RawEventSink& sink;
  const std::function<void(std::int64_t)>& before_each;
  std::exception_ptr failure;
};

BpfSampler::BpfSampler(const CaptureOptions& options, EventKind kind)
    : programs_(nullptr, sampler_bpf__destroy), ring_(nullptr, ring_buffer__free) {
  if (const std::string lacking = missing_capabilities(); !lacking.empty()) {
    throw Error({}, fmt::format("this process lacks {}", lacking), capability_remedy());
  }
  if (std::getenv("FLAMEWRIGHT_BPF_LOG") == nullptr) libbpf_set_print(nullptr);
  programs_.reset(sampler_bpf__open());
  if (!programs_) throw load_failure(errno);
  configure(options, kind);
  if (const int result = sampler_bpf__load(programs_.get()); result != 0) throw load_failure(-result);
  if (options.mode != CaptureMode::cpu) {
    programs_->links.on_switch_in = bpf_program__attach(programs_->progs.on_switch_in);
    programs_->links.sweep = bpf_program__attach(programs_->progs.sweep);
    if (programs_->links.on_switch_in == nullptr || programs_->links.sweep == nullptr)
      throw load_failure(errno);
  }
  const auto on_record = [](void* self, void* record, std::size_t size) {
    return static_cast<BpfSampler*>(self)->deliver({static_cast<const std::byte*>(record), size});
  };
  ring_.reset(ring_buffer__new(bpf_map__fd(programs_->maps.ring), on_record, this, nullptr));
  if (!ring_) throw system_error(errno, {}, "cannot map the ring buffer", "Try a smaller --buffer.");
  // The ring itself is readable whenever it holds anything. Edge-triggered, only the program's wake-ups
  // count.
  alarm_.reset(::epoll_create1(EPOLL_CLOEXEC));
  epoll_event wake_ups{.events = EPOLLIN | EPOLLET};
  if (::epoll_ctl(alarm_.get(), EPOLL_CTL_ADD, bpf_map__fd(programs_->maps.ring), &wake_ups) != 0) {
    throw system_error(errno, {}, "cannot wait for the ring buffer");
  }
}

void BpfSampler::configure(const CaptureOptions& options, EventKind kind) {
  const bool off_cpu = options.mode != CaptureMode::cpu;
  auto& programs = programs_->progs;
  bpf_program__set_autoload(programs.on_event,
                            options.mode != CaptureMode::off_cpu && kind != EventKind::probe);
  bpf_program__set_autoload(programs.on_probe, kind == EventKind::probe);
  for (bpf_program* program : {programs.on_switch_out, programs.on_switch_in, programs.sweep}) {
    bpf_program__set_autoload(program, off_cpu);
  }

  auto& settings = *programs_->rodata;
  settings.pid_namespace = own_pid_namespace();
  settings.ring_bytes = ring_size(options, kind);
  settings.stack_limit = options.unwind == UnwindMode::fp ? 0 : options.max_stack_kib << 10;
  settings.sweep_slot = libbpf_num_possible_cpus();
  settings.walk_runtimes = options.without_runtimes ? 0 : 1;
  settings.count_preemption = options.mode == CaptureMode::wall ? 1 : 0;
  if (off_cpu) {
    settings.window_nanos = kNanosPerSecond / 4;
    settings.thread_budget = options.frequency_hz / 4 + 1;
    settings.cpu_budget = 8 * settings.thread_budget;
  } else if (kind == EventKind::software || kind == EventKind::probe) {
    settings.thin_events = 1;
    settings.window_nanos = kNanosPerSecond;
    settings.cpu_budget = 20 * options.frequency_hz;
  }

  auto& maps = programs_->maps;
  bpf_map__set_max_entries(maps.ring, settings.ring_bytes);
  bpf_map__set_max_entries(maps.scratches, settings.sweep_slot + 1);
  bpf_map__set_value_size(maps.scratches, sizeof(fw_scratch) + 2 * FW_CHAIN_BYTES + settings.stack_limit +
                                              FW_RUNTIME_BYTES + FW_PAGE_BYTES);
  if (!options.without_runtimes) bpf_map__set_max_entries(maps.runtimes, kMostWalkedPrograms);
  if (off_cpu) {
    bpf_map__set_max_entries(maps.threads, kMostWatchedThreads);
    bpf_map__set_max_entries(maps.adoptees, kMostWatchedThreads);
  }
}

int BpfSampler::event_program() const { return bpf_program__fd(programs_->progs.on_event); }
int BpfSampler::probe_program() const { return bpf_program__fd(programs_->progs.on_probe); }
int BpfSampler::switch_program() const { return bpf_program__fd(programs_->progs.on_switch_out); }

void BpfSampler::deliver_until(std::int64_t time, RawEventSink& sink,
                               const std::function<void(std::int64_t)>& before_each) {
  epoll_event heard{};
  ::epoll_wait(alarm_.get(), &heard, 1, 0);
  Delivery delivery{time, sink, before_each};
  delivery_ = &delivery;
  ring_buffer__consume(ring_.get());
  delivery_ = nullptr;
  if (delivery.failure) std::rethrow_exception(delivery.failure);
}

// Called by libbpf, through which nothing may be thrown. A negative result stops it.
int BpfSampler::deliver(std::span<const std::byte> record) {
  const auto& header = *reinterpret_cast<const fw_header*>(record.data());
  const auto time = static_cast<std::int64_t>(header.time), weight = static_cast<std::int64_t>(header.weight);
  try {
    delivery_->before_each(time);
    if (header.kind == FW_RECORD_WOKEN) {
      const auto since = static_cast<std::int64_t>(reinterpret_cast<const fw_woken*>(record.data())->since);
      delivery_->sink.on_woken(static_cast<std::int32_t>(header.tid), since, time, weight);
    } else if (SampleEvent event = decode_sample(*reinterpret_cast<const fw_sample*>(record.data()));
               header.kind == FW_RECORD_BLOCKED) {
      delivery_->sink.on_blocked(event, time, (header.flags & FW_PREEMPTED) != 0);
    } else {
      if (event.pid == 0)
        delivery_->sink.on_name(name_without_pid(*reinterpret_cast<const fw_sample*>(record.data())));
      delivery_->sink.on_sample(event, time, weight);
    }
  } catch (...) {
    delivery_->failure = std::current_exception();
    return -1;
  }
  return time > delivery_->until ? -1 : 0;
}

std::int64_t BpfSampler::sweep(std::int64_t time) {
  programs_->bss->postponed = 0;
  programs_->bss->claim_before = time;
  const UniqueFd iterator(bpf_iter_create(bpf_link__fd(programs_->links.sweep)));
  if (!iterator) throw system_error(errno, {}, "cannot look for blocked threads");
  // The program writes nothing here, so one read goes through all tasks, or a million of them.
  char unused = 0;
  while (::read(iterator.get(), &unused, 1) < 0) {
    if (errno != EAGAIN && errno != EINTR) throw system_error(errno, {}, "cannot look for blocked threads");
  }
  return programs_->bss->postponed;
}

void BpfSampler::adopt_by(std::uint32_t rule) {
  programs_->bss->adopt = rule;
  sweep(monotonic_now());
  programs_->bss->adopt = FW_ADOPT_NONE;
}

void BpfSampler::adopt(std::span<const std::int32_t> pids) {
  const int adoptees = bpf_map__fd(programs_->maps.adoptees);
  const std::uint8_t present = 1;
  for (const std::int32_t pid : pids) bpf_map_update_elem(adoptees, &pid, &present, BPF_ANY);
  adopt_by(FW_ADOPT_LISTED);
  for (const std::int32_t pid : pids) bpf_map_delete_elem(adoptees, &pid);
}

void BpfSampler::adopt_all() { adopt_by(FW_ADOPT_ALL); }

void BpfSampler::configure_walker(std::int32_t pid, const SamplerSettings& settings) {
  const ProcessStat stat = ProcessStat::of_thread(pid);
  const fw_program program{static_cast<__u64>(stat.number(ProcessStat::startcode)),
                           static_cast<__u64>(stat.number(ProcessStat::startstack))};
  if (program.start_stack == 0) return;
  fw_walker_settings value{.walker = settings.walker};
  settings.bytes.copy(reinterpret_cast<char*>(value.words), sizeof value.words);
  bpf_map_update_elem(bpf_map__fd(programs_->maps.runtimes), &program, &value, BPF_ANY);
}

std::optional<KernelSymbol> BpfSampler::name_of(std::uint64_t kernel_address) {
  const std::scoped_lock lock(symbol_mutex_);
  bpf_test_run_opts run{};
  run.sz = sizeof run;
  run.ctx_in = &kernel_address;
  run.ctx_size_in = sizeof kernel_address;
  if (bpf_prog_test_run_opts(bpf_program__fd(programs_->progs.name_address), &run) != 0) return std::nullopt;
  // "function", "function [module]" or the address itself.
  const std::string_view text = programs_->bss->symbol;
  if (text.empty() || text.starts_with("0x")) return std::nullopt;
  const std::size_t gap = text.find(" [");
  if (gap == std::string_view::npos) return KernelSymbol{.function = std::string(text)};
  return KernelSymbol{std::string(text.substr(0, gap)),
                      std::string(text.substr(gap + 2, text.size() - gap - 3))};
}

BpfTotals BpfSampler::totals() const {
  const auto& counters = *programs_->bss;
  return {.lost = static_cast<std::int64_t>(counters.lost),
          .invisible = static_cast<std::int64_t>(counters.invisible),
          .thinned = static_cast<std::int64_t>(counters.thinned),
          .skipped = static_cast<std::int64_t>(counters.skipped)};
}

}  // namespace flamewright
