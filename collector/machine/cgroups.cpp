#include "collector/machine/cgroups.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "analyzer/base/error.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {
namespace {

bool is_cgroup(const std::filesystem::path& directory) {
  std::error_code absent;
  return std::filesystem::exists(directory / "cgroup.procs", absent);
}

// Empty when there is none.
std::string find_cgroup_directory(const std::string& name) {
  if (name.empty()) return {};
  for (const char* root : {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/"}) {
    const std::filesystem::path directory = std::filesystem::path(root + name).lexically_normal();
    if (is_cgroup(directory)) return directory;
  }
  return {};
}

}  // namespace

std::string cgroup_of(std::int32_t pid) {
  for (const std::string& line : read_kernel_lines(fmt::format("/proc/{}/cgroup", pid))) {
    if (line.starts_with("0::") && line != "0::/") return line.substr(3);
  }
  return {};
}

std::string cgroup_directory(const std::string& name) {
  if (std::string directory = find_cgroup_directory(name); !directory.empty()) return directory;
  throw Error(
      name, "no such cgroup",
      "Name a directory under /sys/fs/cgroup. 'cat /proc/PID/cgroup' shows a process's, after \"0::\".");
}

std::string cgroup_path(const std::string& name) {
  const std::filesystem::path directory = std::filesystem::canonical(cgroup_directory(name));
  std::filesystem::path root = directory;
  while (root.has_relative_path() && is_cgroup(root.parent_path())) root = root.parent_path();
  return root == directory ? "/" : "/" + directory.lexically_relative(root).string();
}

std::uint64_t cgroup_id(const std::string& name) {
  struct stat directory{};
  return ::stat(find_cgroup_directory(name).c_str(), &directory) == 0 ? directory.st_ino : 0;
}

std::vector<std::int32_t> processes_in_cgroup(const std::string& directory) {
  std::vector<std::int32_t> pids;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator entry(directory, gone), end; entry != end;
       entry.increment(gone)) {
    if (entry->path().filename() != "cgroup.procs") continue;
    for (const std::string& line : read_kernel_lines(entry->path())) {
      if (const std::int32_t pid = number_or_zero(line); pid != 0) pids.push_back(pid);
    }
  }
  return pids;
}

}  // namespace flamewright
