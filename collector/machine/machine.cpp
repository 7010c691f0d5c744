#include "collector/machine/machine.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>

#include "analyzer/base/time.hpp"
#include "collector/machine/files.hpp"

namespace flamewright {
namespace {

utsname system_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

}  // namespace

std::int64_t monotonic_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kNanosPerSecond + now.tv_nsec;
}

std::optional<std::int64_t> read_sysctl(std::string_view name) {
  std::int64_t value = 0;
  if (absl::SimpleAtoi(read_kernel_file(fmt::format("/proc/sys/{}", name)), &value)) return value;
  return std::nullopt;
}

std::string kernel_release() { return system_names().release; }

void describe_machine(Metadata& metadata) {
  static const std::string cpu_model = read_kernel_field("/proc/cpuinfo", "model name");
  metadata.host = system_names().nodename;
  metadata.kernel = kernel_release();
  metadata.cpu_model = cpu_model;
}

std::vector<int> parse_cpu_list(const std::string& text) {
  std::vector<int> cpus;
  for (const absl::string_view range : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const std::vector<std::string> ends = absl::StrSplit(range, '-');
    const int last = number_or_zero(ends.back());
    for (int cpu = number_or_zero(ends.front()); cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> online_cpus() {
  const std::string list = read_kernel_file("/sys/devices/system/cpu/online");
  return parse_cpu_list(list.empty() ? fmt::format("0-{}", ::sysconf(_SC_NPROCESSORS_ONLN) - 1) : list);
}

}  // namespace flamewright
