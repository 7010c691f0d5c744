#include "collector/experiment/measure/accounting.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "analyzer/base/process_stat.hpp"
#include "analyzer/base/text_file.hpp"
#include "collector/experiment/tools.hpp"
#include "collector/machine/files.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

// A thread that ran less than this share of the busiest does not decide where its process runs.
constexpr double kRealWorkShare = 0.05;

double number_at(const std::vector<std::string>& fields, std::size_t index) {
  return index < fields.size() ? std::strtod(fields[index].c_str(), nullptr) : 0;
}

double ticks_to_seconds(double ticks) { return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)); }

// The clock is exact, where /proc/PID/stat counts in ticks.
double process_cpu_seconds(pid_t pid) {
  clockid_t clock{};
  timespec own{};
  if (::clock_getcpuclockid(pid, &clock) == 0) ::clock_gettime(clock, &own);
  const ProcessStat stat(pid);
  const std::int64_t children = stat.nanoseconds(ProcessStat::cutime) + stat.nanoseconds(ProcessStat::cstime);
  return static_cast<double>(own.tv_sec) + static_cast<double>(own.tv_nsec + children) / 1e9;
}

double rusage_seconds(int who) {
  rusage used{};
  ::getrusage(who, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

}  // namespace

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

TreeReading::TreeReading(pid_t root) {
  if (root == 0) return;
  std::map<pid_t, double> running;
  double most = 0;
  for (const pid_t pid : process_tree(root)) {
    cpu_seconds += process_cpu_seconds(pid);
    for (const pid_t thread : threads_of(pid)) {
      const std::vector<std::string> times =
          split_words(read_kernel_file(fmt::format("/proc/{}/task/{}/schedstat", pid, thread)));
      most = std::max(most, running[thread] = number_at(times, 0));
      runnable_seconds[thread] = (number_at(times, 0) + number_at(times, 1)) / 1e9;
    }
  }
  for (const auto& [thread, nanoseconds] : running) {
    if (nanoseconds < most * kRealWorkShare) continue;
    for (const int cpu : cpus_of(thread)) cpus.insert(cpu);
  }
}

tuning::Usage usage_between(const TreeReading& before, const TreeReading& after) {
  const double seconds = after.time - before.time;
  double busiest = 0;
  for (const auto& [thread, runnable] : after.runnable_seconds) {
    const auto earlier = before.runnable_seconds.find(thread);
    busiest = std::max(busiest, runnable - (earlier == before.runnable_seconds.end() ? 0 : earlier->second));
  }
  return {.cores = (after.cpu_seconds - before.cpu_seconds) / seconds,
          .busiest_thread = std::min(busiest / seconds, 1.0),
          .cpus = {after.cpus.begin(), after.cpus.end()}};
}

std::int64_t connections_to(int port, pid_t process) {
  // The local address, the remote one, and the state.
  const RE2 established(fmt::format(R"(: \w+:{:04X} \w+:\w+ 01 )", port));
  std::int64_t count = 0;
  for (const char* table : {"tcp", "tcp6"}) {
    const std::string text = try_read_file(fmt::format("/proc/{}/net/{}", process, table)).value_or("");
    for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, established);) ++count;
  }
  return count;
}

// Idle time is measured exactly, where the busy kinds are sampled at each tick.
MachineReading::MachineReading()
    : cpus(static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN))),
      lab_seconds(rusage_seconds(RUSAGE_SELF) + rusage_seconds(RUSAGE_CHILDREN)) {
  const std::string stat = read_kernel_file("/proc/stat");
  const std::vector<std::string> totals = split_words(stat.substr(0, stat.find('\n')));
  idle_seconds = ticks_to_seconds(number_at(totals, 4) + number_at(totals, 5));  // idle and iowait
}

}  // namespace flamewright::lab
