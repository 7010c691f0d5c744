#include "collector/capture/checkup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "analyzer/base/setting.hpp"
#include "collector/capture/kernel_symbols.hpp"
#include "collector/capture/perf_buffer.hpp"
#include "collector/capture/privileges.hpp"
#include "collector/capture/sources/counter.hpp"
#include "collector/capture/sources/modes.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

Check limited_unless(bool well, std::string name, std::string finding, std::string lack, std::string fix) {
  if (well) return {std::move(name), Health::ok, std::move(finding)};
  return {std::move(name), Health::limited, std::move(lack), std::move(fix)};
}

Check check_bpf(std::string name, const char* mode) {
  try {
    const CaptureOptions options{.mode = mode, .buffer_mib = 1};
    load_programs(sources_of(options, 0), options);
    return {std::move(name), Health::ok, "loads"};
  } catch (const Error& error) {
    return {std::move(name), Health::limited, error.problem().what, error.problem().remedy};
  }
}

Check check_perf_events() {
  perf_event_attr attributes = quiet_event();
  if (!open_perf_event(attributes, 0, -1)) {
    const Problem refusal = perf_refusal(errno, {}, false).problem();
    return {"perf events", Health::broken, refusal.what, refusal.remedy};
  }
  attributes.exclude_kernel = 0;
  const std::string setting =
      fmt::format("kernel.perf_event_paranoid is {}", read_sysctl("kernel/perf_event_paranoid").value_or(2));
  return limited_unless(static_cast<bool>(open_perf_event(attributes, 0, -1)), "perf events",
                        "user and kernel code can be sampled; " + setting, "user code only; " + setting,
                        "Run 'sudo sysctl kernel.perf_event_paranoid=1', or get CAP_PERFMON.");
}

Check check_sysctl(const std::string& name, std::int64_t least, std::int64_t usual, std::string_view effect) {
  const std::int64_t value = read_sysctl("kernel/" + name).value_or(usual);
  return limited_unless(value >= least, name, std::to_string(value),
                        fmt::format("{}, which {}", value, effect),
                        fmt::format("Run 'sudo sysctl kernel.{}={}'.", name, usual));
}

bool can_read(const char* path) { return ::access(path, R_OK) == 0; }

}  // namespace

std::vector<Check> check_machine() {
  const Check bpf = check_bpf("BPF sampler", "cpu");
  const std::string lacking = missing_capabilities();
  const bool counters = std::ranges::any_of(named_events(), [](const NamedEvent& event) {
    return event.kind == EventKind::hardware && is_supported(event);
  });
  return {
      {"kernel", Health::ok, "Linux " + kernel_release()},
      limited_unless(can_read("/sys/kernel/btf/vmlinux"), "BTF", "/sys/kernel/btf/vmlinux",
                     "the kernel has none", "Use a kernel built with CONFIG_DEBUG_INFO_BTF, and mount /sys."),
      limited_unless(lacking.empty(), "capabilities", "CAP_BPF and CAP_PERFMON",
                     "this process lacks " + lacking, capability_remedy()),
      check_perf_events(),
      bpf,
      check_bpf("off-CPU sampler", "wall"),
      limited_unless(
          bpf.health == Health::ok || kernel_addresses_visible(), "kernel names", "available",
          "/proc/kallsyms hides its addresses",
          "Run 'sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1', or record with BPF."),
      limited_unless(proc_is_ours(), "/proc", "shows this PID namespace", "is not that of this PID namespace",
                     "Mount it anew, as 'unshare --mount-proc' does."),
      limited_unless(can_read("/sys/bus/event_source/devices/uprobe/type"), "uprobes", "available",
                     "the kernel has none", "Use a kernel built with CONFIG_UPROBE_EVENTS."),
      limited_unless(counters, "hardware counters", "available",
                     fmt::format("none, so {} cycles samples CPU time", Setting::event),
                     "In a virtual machine, have the host pass its PMU through."),
      check_sysctl("perf_event_max_sample_rate", 5'000, 100'000, fmt::format("caps {}", Setting::frequency)),
      check_sysctl("perf_event_max_stack", 127, 127, "cuts kernel stacks short"),
  };
}

}  // namespace flamewright
