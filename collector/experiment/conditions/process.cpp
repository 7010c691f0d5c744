#include "collector/experiment/conditions/process.hpp"

#include <fmt/format.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "analyzer/base/text_file.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/tools.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

constexpr int kSyscallNumbers = 512;
constexpr const char* kForbiddenInContainers =
    "acct add_key bpf clock_settime delete_module finit_module fsconfig fsmount fsopen init_module "
    "io_uring_enter "
    "io_uring_register io_uring_setup ioperm iopl kexec_file_load kexec_load keyctl mount move_mount "
    "open_by_handle_at perf_event_open pivot_root quotactl reboot request_key setns settimeofday swapoff "
    "swapon "
    "umount2 unshare userfaultfd";

// A long list of allowed calls, as a container runtime installs. It is there for its cost, and is no sandbox.
std::vector<sock_filter> container_filter() {
  const std::unique_ptr<void, void (*)(void*)> rules(seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  std::vector<int> forbidden;
  for (const std::string& name : split_words(kForbiddenInContainers)) {
    forbidden.push_back(seccomp_syscall_resolve_name(name.c_str()));
  }
  for (int number = 0; number < kSyscallNumbers; ++number) {
    if (std::ranges::count(forbidden, number) == 0) seccomp_rule_add(rules.get(), SCMP_ACT_ALLOW, number, 0);
  }
  const UniqueFd file(::memfd_create("filter", MFD_CLOEXEC));
  if (const int result = seccomp_export_bpf(rules.get(), file.get())) {
    throw system_error(-result, {}, "cannot build the filter");
  }
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string bytes = read_to_end(file.get());
  std::vector<sock_filter> program(bytes.size() / sizeof(sock_filter));
  std::memcpy(program.data(), bytes.data(), bytes.size());
  return program;
}

cpu_set_t usable_cpu_set(const std::string& list) {
  const std::vector<int> usable = cpus_of(0);
  cpu_set_t set{};
  for (const int cpu : cpus_named(list)) {
    if (std::ranges::count(usable, cpu) == 0)
      throw Error({}, fmt::format("there is no CPU {} to use here", cpu));
    CPU_SET(cpu, &set);
  }
  return set;
}

int confine_to(const std::optional<cpu_set_t>& cpus) {
  return cpus && ::sched_setaffinity(0, sizeof *cpus, &*cpus) != 0 ? errno : 0;
}

}  // namespace

ProcessConditions::ProcessConditions(const Knobs& knobs) {
  if_set(knobs, "process.cpus", [&](const std::string& list) { server_cpus_ = usable_cpu_set(list); });
  if_set(knobs, "process.load_cpus", [&](const std::string& list) { load_cpus_ = usable_cpu_set(list); });
  if_true(knobs, "process.seccomp", [&] { seccomp_filter_ = container_filter(); });
  if_set(knobs, "process.speculation", [&](const std::string& value) {
    speculation_ = value == "mitigated" ? PR_SPEC_DISABLE : PR_SPEC_ENABLE;
    for (const unsigned long control : {PR_SPEC_STORE_BYPASS, PR_SPEC_INDIRECT_BRANCH}) {
      const int state = ::prctl(PR_GET_SPECULATION_CTRL, control, 0, 0, 0);
      if (state > 0 && (state & PR_SPEC_PRCTL) != 0) speculation_controls_.push_back(control);
    }
    if (speculation_controls_.empty())
      throw Error({}, "this machine has no mitigation that a process can switch");
  });
}

int ProcessConditions::apply_to_server() const {
  for (const unsigned long control : speculation_controls_) {
    if (::prctl(PR_SET_SPECULATION_CTRL, control, *speculation_, 0, 0) != 0) return errno;
  }
  // SPEC_ALLOW, or older kernels would switch mitigations on with the filter, and mix up two steps.
  const sock_fprog filter{static_cast<unsigned short>(seccomp_filter_.size()),
                          const_cast<sock_filter*>(seccomp_filter_.data())};
  if (filter.len > 0 &&
      (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
       ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) != 0)) {
    return errno;
  }
  return confine_to(server_cpus_);
}

int ProcessConditions::apply_to_load() const { return confine_to(load_cpus_); }

}  // namespace flamewright::lab
