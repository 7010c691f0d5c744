#include "collector/machine/processes.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "collector/machine/files.hpp"

namespace flamewright {

bool proc_is_ours() {
  std::error_code absent;
  return std::filesystem::read_symlink("/proc/self", absent) == std::to_string(::getpid());
}

std::vector<std::int32_t> all_processes() { return numbered_entries("/proc"); }

std::vector<std::int32_t> process_tree(std::int32_t root) {
  std::vector<std::int32_t> tree = {root};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const std::int32_t pid = tree[next];
    for (const std::int32_t tid : threads_of(pid)) {
      const std::vector<std::string> children = absl::StrSplit(
          read_kernel_file(fmt::format("/proc/{}/task/{}/children", pid, tid)), ' ', absl::SkipEmpty());
      for (const std::string& child : children) tree.push_back(number_or_zero(child));
    }
  }
  return tree;
}

std::vector<std::int32_t> threads_of(std::int32_t pid) {
  return numbered_entries(fmt::format("/proc/{}/task", pid));
}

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
