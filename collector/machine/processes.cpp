#include "collector/machine/processes.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/base/process_stat.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {

bool proc_is_ours() {
  std::error_code absent;
  return std::filesystem::read_symlink("/proc/self", absent) == std::to_string(::getpid());
}

std::vector<std::int32_t> all_processes() { return numbered_entries("/proc"); }

std::int32_t process_of(std::int32_t tid) {
  return number_or_zero(read_kernel_field(fmt::format("/proc/{}/status", tid), "Tgid:"));
}

std::string short_name_of(std::int32_t pid) { return read_kernel_file(fmt::format("/proc/{}/comm", pid)); }

std::string command_line_of(std::int32_t pid) {
  std::string line = read_kernel_file(fmt::format("/proc/{}/cmdline", pid));
  std::ranges::replace(line, '\0', ' ');
  absl::StripTrailingAsciiWhitespace(&line);
  return line;
}

bool is_running(std::int32_t pid) {
  const ProcessStat stat(pid);
  // The main thread is a zombie from its own end, though the others go on.
  return stat.number(ProcessStat::num_threads) > (stat.text(ProcessStat::state) == "Z" ? 1 : 0);
}

CpuTime cpu_time_of(std::int32_t pid) {
  const ProcessStat stat(pid);
  return {.user = stat.nanoseconds(ProcessStat::utime) + stat.nanoseconds(ProcessStat::cutime),
          .system = stat.nanoseconds(ProcessStat::stime) + stat.nanoseconds(ProcessStat::cstime)};
}

std::vector<int> cpus_of(std::int32_t tid) {
  std::vector<int> cpus;
  cpu_set_t allowed{};
  ::sched_getaffinity(tid, sizeof allowed, &allowed);
  for (int cpu = 0; std::ssize(cpus) < CPU_COUNT(&allowed); ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace flamewright
