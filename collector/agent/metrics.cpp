#include "collector/agent/metrics.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "collector/machine/files.hpp"

namespace flamewright {
namespace {

double own_cpu_seconds() {
  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / kNanosPerSecond;
}

std::int64_t own_resident_bytes() {
  const std::string sizes = read_kernel_file("/proc/self/statm");
  return std::strtoll(sizes.c_str() + (sizes.find(' ') + 1), nullptr, 10) * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

std::string metrics_text(const AgentCounters& counters, const StoreUsage& store, bool pushing) {
  std::string text;
  const auto add = [&text](std::string_view name, std::string_view help, auto value) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{0} {3}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge", value);
  };
  const auto own = [&add](std::string_view name, std::string_view help, std::int64_t value) {
    add(fmt::format("flamewright_{}", name), help, value);
  };
  own("samples_total", "Samples recorded.", counters.samples);
  own("samples_lost_total", "Samples taken, but lost before they were read.", counters.lost_samples);
  own("slices_unsymbolized", "Closed slices that wait in memory for their symbols.",
      counters.slices_unsymbolized);
  own("slices_written_total", "Slices written to the store.", counters.slices_written);
  own("write_failures_total", "Failed attempts to write a slice.", counters.write_failures);
  own("slices_waiting", "Closed slices that wait in memory for the disk.", counters.slices_waiting);
  own("slices_dropped_total", "Slices lost because the disk did not take them.", counters.slices_dropped);
  own("store_slices", "Slices in the store.", store.slices);
  own("store_bytes", "Disk space that they take.", store.bytes);
  if (pushing) {
    own("push_backlog_slices", "Slices in the store that are still to be pushed.", store.unpushed);
    own("slices_pushed_total", "Slices that the server took whole.", counters.slices_pushed);
    own("push_failures_total", "Requests that failed, to be tried again.", counters.push_failures);
    own("slices_refused_total", "Slices that the server refused for good.", counters.slices_refused);
    own("slices_skipped_total", "Slices too old, deleted or unreadable when their turn to be pushed came.",
        counters.slices_skipped);
  }
  add("process_cpu_seconds_total", "User and system CPU time of the agent.", own_cpu_seconds());
  add("process_resident_memory_bytes", "Resident memory of the agent.", own_resident_bytes());
  add("process_open_fds", "Open descriptors of the agent.", numbered_entries("/proc/self/fd").size());
  return text;
}

}  // namespace flamewright
