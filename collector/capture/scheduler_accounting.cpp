#include "collector/capture/scheduler_accounting.hpp"

#include <absl/container/flat_hash_set.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "analyzer/base/time.hpp"

namespace flamewright {

void SchedulerAccounting::add_processes(const std::vector<std::int32_t>& pids) {
  roots_.insert(roots_.end(), pids.begin(), pids.end());
  read(false);
}

void SchedulerAccounting::add_command(std::int32_t pid) {
  has_command_ = true;
  add_processes({pid});
}

CpuTime SchedulerAccounting::current() const {
  CpuTime sum;
  if (rusage children{}; has_command_ && ::getrusage(RUSAGE_CHILDREN, &children) == 0) {
    const auto nanos = [](const timeval& time) {
      return time.tv_sec * kNanosPerSecond + time.tv_usec * 1'000;
    };
    sum = {nanos(children.ru_utime), nanos(children.ru_stime)};
  }
  absl::flat_hash_set<std::int32_t> seen{::getpid()};
  for (const std::int32_t root : roots_) {
    if (seen.contains(root)) continue;
    for (const std::int32_t pid : process_tree(root)) {
      if (!seen.insert(pid).second) continue;
      const CpuTime time = cpu_time_of(pid);
      sum.user += time.user;
      sum.system += time.system;
    }
  }
  return sum;
}

void SchedulerAccounting::read(bool counts) {
  std::erase_if(roots_, [](std::int32_t pid) { return process_of(pid) == 0; });
  const CpuTime before = std::exchange(last_, current());
  if (!counts) return;
  total_.user += std::max<std::int64_t>(last_.user - before.user, 0);
  total_.system += std::max<std::int64_t>(last_.system - before.system, 0);
}

}  // namespace flamewright
