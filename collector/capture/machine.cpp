#include "collector/capture/machine.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/base/unique_fd.hpp"

namespace flamewright {
namespace {

std::vector<std::string> lines_of(const std::string& path) {
  return absl::StrSplit(read_kernel_file(path), '\n', absl::SkipEmpty());
}

// The value on the first line of the form "key: value".
std::string field_of(const std::string& path, std::string_view key) {
  for (const std::string& line : lines_of(path)) {
    if (line.starts_with(key))
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  }
  return {};
}

std::int32_t to_id(const std::string& text) {
  std::int32_t id = 0;
  return absl::SimpleAtoi(text, &id) ? id : 0;
}

}  // namespace

std::int64_t monotonic_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kNanosPerSecond + now.tv_nsec;
}

std::string read_kernel_file(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; file && (size = ::read(file.get(), chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::optional<std::int64_t> read_sysctl(std::string_view name) {
  std::int64_t value = 0;
  if (absl::SimpleAtoi(read_kernel_file(fmt::format("/proc/sys/{}", name)), &value)) return value;
  return std::nullopt;
}

std::vector<int> online_cpus() {
  std::string ranges = read_kernel_file("/sys/devices/system/cpu/online");
  if (ranges.empty()) ranges = fmt::format("0-{}", ::sysconf(_SC_NPROCESSORS_ONLN) - 1);
  std::vector<int> cpus;
  for (const absl::string_view range : absl::StrSplit(ranges, ',')) {
    const std::vector<std::string> ends = absl::StrSplit(range, '-');
    for (int cpu = to_id(ends.front()); cpu <= to_id(ends.back()); ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

void describe_machine(RunFacts& facts) {
  static const std::string cpu_model = field_of("/proc/cpuinfo", "model name");
  utsname system{};
  ::uname(&system);
  facts.host = system.nodename;
  facts.kernel = system.release;
  facts.cpu_model = cpu_model;
}

bool proc_is_ours() {
  std::error_code absent;
  return std::filesystem::read_symlink("/proc/self", absent) == std::to_string(::getpid());
}

std::vector<std::int32_t> threads_of(std::int32_t pid) {
  std::vector<std::int32_t> tids;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), gone), end; entry != end;
       entry.increment(gone)) {
    tids.push_back(to_id(entry->path().filename()));
  }
  return tids;
}

std::string command_line_of(std::int32_t pid) {
  std::string line = read_kernel_file(fmt::format("/proc/{}/cmdline", pid));
  std::ranges::replace(line, '\0', ' ');
  absl::StripTrailingAsciiWhitespace(&line);
  return line;
}

std::string cgroup_of(std::int32_t pid) {
  for (const std::string& line : lines_of(fmt::format("/proc/{}/cgroup", pid))) {
    if (line.starts_with("0::") && line != "0::/") return line.substr(3);
  }
  return {};
}

std::int32_t process_of(std::int32_t tid) {
  return to_id(field_of(fmt::format("/proc/{}/status", tid), "Tgid:"));
}

std::string find_cgroup(const std::string& name) {
  for (const char* root : {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/"}) {
    std::error_code absent;
    const std::filesystem::path folder = std::filesystem::path(root + name).lexically_normal();
    if (std::filesystem::exists(folder / "cgroup.procs", absent)) return folder;
  }
  throw Error(name, "no such cgroup",
              "Name a folder under /sys/fs/cgroup. 'cat /proc/PID/cgroup' shows a process's, after \"0::\".");
}

std::vector<std::int32_t> processes_in_cgroup(const std::string& folder) {
  std::vector<std::int32_t> pids;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator entry(folder, gone), end; entry != end;
       entry.increment(gone)) {
    if (entry->path().filename() != "cgroup.procs") continue;
    for (const std::string& line : lines_of(entry->path())) {
      if (to_id(line) != 0) pids.push_back(to_id(line));
    }
  }
  return pids;
}

}  // namespace flamewright
