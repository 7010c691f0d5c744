#include "collector/capture/privileges.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "analyzer/base/setting.hpp"
#include "collector/machine/machine.hpp"

namespace flamewright {

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  const auto holds = [&sets](int bit) {
    return (sets.at(CAP_TO_INDEX(bit)).effective & CAP_TO_MASK(bit)) != 0;
  };
  return holds(capability) || ((capability == CAP_BPF || capability == CAP_PERFMON) && holds(CAP_SYS_ADMIN));
}

std::string missing_capabilities() {
  if (has_capability(CAP_BPF)) return has_capability(CAP_PERFMON) ? "" : "CAP_PERFMON";
  return has_capability(CAP_PERFMON) ? "CAP_BPF" : "CAP_BPF and CAP_PERFMON";
}

std::string capability_remedy() {
  std::error_code unknown;
  std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  // In the archive this is the dynamic loader, which would pass its capabilities to any program.
  if (program.filename() == "flamewright-loader") return "Run it with sudo.";
  if (unknown || program.filename() == "flamewright-doctor") program.replace_filename("flamewright-record");
  return fmt::format("Run it with sudo, or once run 'sudo setcap cap_bpf,cap_perfmon+ep {}'.",
                     program.string());
}

Error perf_refusal(int code, const std::string& where, bool beyond_own) {
  if (code == EMFILE) {
    return system_error(
        code, where, "cannot be sampled",
        fmt::format("Each thread takes a descriptor for each CPU. Raise 'ulimit -Hn', or use {}.",
                    Setting::cgroup));
  }
  if (code != EACCES && code != EPERM) {
    return system_error(code, where, "cannot be sampled", "'flamewright doctor' checks this machine.");
  }
  const std::int64_t paranoid = read_sysctl("kernel/perf_event_paranoid").value_or(2);
  const int needed = beyond_own ? 0 : 2;
  // Level 3 is Debian's own, and CAP_PERFMON does not lift it.
  if (paranoid > 2 && !has_capability(CAP_SYS_ADMIN)) {
    return {
        where,
        fmt::format("kernel.perf_event_paranoid is {}, which allows perf events only with CAP_SYS_ADMIN",
                    paranoid),
        "Run it with sudo. Or, after 'sudo sysctl kernel.perf_event_paranoid=2', anyone may record their own "
        "programs, and CAP_BPF with CAP_PERFMON allows the rest."};
  }
  if (has_capability(CAP_PERFMON)) {
    return {where,
            "perf events are refused even with CAP_PERFMON, so a container or security policy forbids them",
            "Start the container with '--cap-add BPF --cap-add PERFMON', or record from the host."};
  }
  if (paranoid <= needed) {
    return {where, "sampling it takes CAP_PERFMON, which this process lacks", capability_remedy()};
  }
  return {where,
          fmt::format("sampling is not allowed: this process lacks {}, and kernel.perf_event_paranoid is {}",
                      missing_capabilities(), paranoid),
          fmt::format("{} Or allow plain perf events with 'sudo sysctl kernel.perf_event_paranoid={}'.",
                      capability_remedy(), needed)};
}

}  // namespace flamewright
