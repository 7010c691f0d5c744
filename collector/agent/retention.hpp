#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analyzer/base/time.hpp"
#include "collector/agent/log.hpp"

namespace flamewright {

// 0 is no limit.
struct Retention {
  std::int64_t age = kNanosPerSecond * 3600 * 24 * 7;
  std::int64_t bytes = std::int64_t{1} << 30;
};

// Tells the log what retention has deleted, and when the wall clock has been set.
class RetentionLog {
 public:
  RetentionLog(std::string directory, Log& log);
  RetentionLog(const RetentionLog&) = delete;
  RetentionLog& operator=(const RetentionLog&) = delete;
  ~RetentionLog() { flush(); }

  // A full store loses a slice for each that it gains. Those are summed up once an hour, and the first
  // deletion and any larger one are told at once.
  void deleted(std::int64_t for_age, std::int64_t for_size);
  void check_clock();

 private:
  void flush();

  std::string directory_;
  Log& log_;
  std::int64_t for_age_ = 0;
  std::int64_t for_size_ = 0;
  std::optional<std::int64_t> last_report_;
  std::int64_t boot_time_;  // by the wall clock, so it moves when that is set
};

}  // namespace flamewright
