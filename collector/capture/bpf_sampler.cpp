#include "collector/capture/bpf_sampler.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sampler.skel.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <exception>

#include "analyzer/base/process_stat.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/unique_fd.hpp"
#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/architectures.hpp"
#include "collector/bpf/records.h"
#include "collector/capture/privileges.hpp"
#include "collector/machine/machine.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kMostWalkedPrograms = 2'048;

// Room for a quarter of a second of deep stacks, should the recorder be held up.
std::uint32_t ring_size(const CaptureOptions& options, std::int64_t rate) {
  constexpr std::int64_t kDeepStack = 16 << 10, kLeast = 4 << 20;
  if (options.buffer_mib != 0) return std::bit_ceil<std::uint32_t>(options.buffer_mib << 20);
  const auto cpus = static_cast<std::int64_t>(online_cpus().size());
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
      "They need Linux 5.15, or 5.18 for off-CPU time. FLAMEWRIGHT_BPF_LOG=1 shows the verifier's log.");
}

}  // namespace

SampleEvent decode_sample(const fw_header& record) {
  const auto& sample = reinterpret_cast<const fw_sample&>(record);
  const auto* rest = reinterpret_cast<const std::byte*>(&sample + 1);
  const auto take = [&rest](std::size_t size) { return std::span(std::exchange(rest, rest + size), size); };
  const auto take_chain = [&take](std::size_t size) {
    return std::span(reinterpret_cast<const std::uint64_t*>(take(size).data()), size / 8);
  };
  const std::uint32_t flags = sample.header.flags;
  SampleEvent event{.pid = static_cast<std::int32_t>(sample.header.pid),
                    .tid = static_cast<std::int32_t>(sample.header.tid)};
  if ((flags & FW_HAS_REGISTERS) != 0) {
    static const Architecture* const architecture = host_architecture();
    event.registers = architecture->registers_from_pt_regs(
        std::bit_cast<std::array<std::uint64_t, FW_REGISTER_WORDS>>(sample.registers));
    if ((flags & FW_AFTER_CALL) != 0) event.registers.set(Register::ip, event.registers[Register::ip] - 1);
  }
  event.kernel_chain = take_chain(sample.kernel_chain_bytes);
#ifdef __aarch64__
  // For an event that is no interrupt, the kernel starts the chain with the same return address twice.
  if (event.kernel_chain.size() > 1 && event.kernel_chain[0] == event.kernel_chain[1])
    event.kernel_chain = event.kernel_chain.subspan(1);
#endif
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
  event.go = {sample.go.system_sp,    sample.go.goroutine_low, sample.go.goroutine_high,
              sample.go.goroutine_sp, sample.go.goroutine_pc,  sample.go.goroutine_lr};
  return event;
}

std::optional<FutexWait> futex_wait_in(const fw_header& record) {
  const auto& words = reinterpret_cast<const fw_sample&>(record).registers;
  if ((record.flags & FW_HAS_REGISTERS) == 0 ||
      static_cast<std::uint32_t>(words[REGISTER_SYSTEM_CALL]) != SYS_futex)
    return std::nullopt;
  return FutexWait{words[REGISTER_ARGUMENT_0], (words[REGISTER_ARGUMENT_1] & FUTEX_PRIVATE_FLAG) != 0};
}

NameEvent name_without_pid(const fw_header& record) {
  const auto& sample = reinterpret_cast<const fw_sample&>(record);
  const std::string name(sample.comm, ::strnlen(sample.comm, sizeof sample.comm));
  // The idle tasks, "swapper/0" and so on, are one thread, as perf shows them.
  return {.name = name.starts_with("swapper/") ? "swapper" : name};
}

bpf_link* link_program(bpf_program* program) {
  bpf_link* link = bpf_program__attach(program);
  if (link == nullptr) throw load_failure(errno);
  return link;
}

struct BpfSampler::Delivery {
  std::int64_t until;
  const std::function<void(const fw_header&)>& take;
  std::exception_ptr failure;
};

BpfSampler::BpfSampler(const CaptureOptions& options)
    : programs_(nullptr, sampler_bpf__destroy), ring_(nullptr, ring_buffer__free) {
  if (const std::string lacking = missing_capabilities(); !lacking.empty()) {
    throw Error({}, fmt::format("this process lacks {}", lacking), capability_remedy());
  }
  if (std::getenv("FLAMEWRIGHT_BPF_LOG") == nullptr) libbpf_set_print(nullptr);
  programs_.reset(sampler_bpf__open());
  if (!programs_) throw load_failure(errno);
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, programs_->obj) {
    bpf_program__set_autoload(program, program == programs_->progs.name_address);
  }

  auto& settings = *programs_->rodata;
  settings.pid_namespace = own_pid_namespace();
  settings.stack_limit = options.unwind == UnwindMode::fp ? 0 : options.max_stack_kib << 10;
  settings.sweep_slot = libbpf_num_possible_cpus();
  settings.walk_runtimes = options.without_runtimes ? 0 : 1;

  auto& maps = programs_->maps;
  bpf_map__set_max_entries(maps.scratches, settings.sweep_slot + 1);
  bpf_map__set_value_size(maps.scratches, sizeof(fw_scratch) + 2 * FW_CHAIN_BYTES + settings.stack_limit +
                                              FW_RUNTIME_BYTES + FW_PAGE_BYTES);
  if (!options.without_runtimes) bpf_map__set_max_entries(maps.runtimes, kMostWalkedPrograms);
}

void BpfSampler::load(const CaptureOptions& options, std::int64_t rate) {
  programs_->rodata->ring_bytes = ring_size(options, rate);
  bpf_map__set_max_entries(programs_->maps.ring, programs_->rodata->ring_bytes);
  if (const int result = sampler_bpf__load(programs_.get()); result != 0) throw load_failure(-result);
  const auto on_record = [](void* self, void* record, std::size_t) {
    return static_cast<BpfSampler*>(self)->deliver(*static_cast<const fw_header*>(record));
  };
  ring_.reset(ring_buffer__new(bpf_map__fd(programs_->maps.ring), on_record, this, nullptr));
  if (!ring_)
    throw system_error(errno, {}, "cannot map the ring buffer",
                       fmt::format("Try a smaller {}.", Setting::buffer));
  // The ring itself is readable whenever it holds anything. Edge-triggered, only the program's wake-ups
  // count.
  alarm_.reset(::epoll_create1(EPOLL_CLOEXEC));
  epoll_event wake_ups{.events = EPOLLIN | EPOLLET};
  if (::epoll_ctl(alarm_.get(), EPOLL_CTL_ADD, bpf_map__fd(programs_->maps.ring), &wake_ups) != 0) {
    throw system_error(errno, {}, "cannot wait for the ring buffer");
  }
}

void BpfSampler::deliver_until(std::int64_t time, const std::function<void(const fw_header&)>& take) {
  epoll_event heard{};
  ::epoll_wait(alarm_.get(), &heard, 1, 0);
  Delivery delivery{time, take};
  delivery_ = &delivery;
  ring_buffer__consume(ring_.get());
  delivery_ = nullptr;
  if (delivery.failure) std::rethrow_exception(delivery.failure);
}

// Called by libbpf, through which nothing may be thrown. A negative result stops it.
int BpfSampler::deliver(const fw_header& record) {
  try {
    delivery_->take(record);
  } catch (...) {
    delivery_->failure = std::current_exception();
    return -1;
  }
  return static_cast<std::int64_t>(record.time) > delivery_->until ? -1 : 0;
}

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
