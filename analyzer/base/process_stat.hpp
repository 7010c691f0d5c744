#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flamewright {

// The fields of /proc/PID/stat. All are empty, or 0, for a process that is gone.
class ProcessStat {
 public:
  // Numbered from 1, as in proc(5).
  enum Field : std::uint8_t {
    state = 3,
    utime = 14,
    stime = 15,
    cutime = 16,
    cstime = 17,
    num_threads = 20,
    starttime = 22,
    startcode = 26,
    startstack = 28
  };

  explicit ProcessStat(std::int32_t pid) : ProcessStat("/proc/" + std::to_string(pid) + "/stat") {}
  // Cheaper for a process of many threads, whose times the kernel would add up.
  static ProcessStat of_thread(std::int32_t tid);

  std::string text(Field field) const;
  std::int64_t number(Field field) const;
  // For a field that counts clock ticks.
  std::int64_t nanoseconds(Field field) const;

 private:
  explicit ProcessStat(const std::string& path);

  std::vector<std::string> fields_;
};

}  // namespace flamewright
