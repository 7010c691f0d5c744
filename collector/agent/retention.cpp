#include "collector/agent/retention.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <ctime>
#include <utility>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kNanosBetweenDeletionReports = 3600 * kNanosPerSecond;
constexpr std::int64_t kMostRoutineDeletions = 3;
constexpr std::int64_t kLeastClockStep = 10 * kNanosPerSecond;

}  // namespace

RetentionLog::RetentionLog(std::string directory, Log& log)
    : directory_(std::move(directory)), log_(log), boot_time_(wall_clock_now() - boot_clock_now()) {}

void RetentionLog::deleted(std::int64_t for_age, std::int64_t for_size) {
  for_age_ += for_age;
  for_size_ += for_size;
  const bool due = !last_report_ || boot_clock_now() - *last_report_ >= kNanosBetweenDeletionReports;
  if (due || for_age + for_size > kMostRoutineDeletions) flush();
}

void RetentionLog::flush() {
  if (for_age_ + for_size_ == 0) return;
  log_.info(fmt::format("deleted {} from {}: {} older than {}, {} beyond {}",
                        counted(for_age_ + for_size_, "slice"), directory_, for_age_, Setting::retention_age,
                        for_size_, Setting::retention_size));
  for_age_ = for_size_ = 0;
  last_report_ = boot_clock_now();
}

void RetentionLog::check_clock() {
  const std::int64_t boot_time = wall_clock_now() - boot_clock_now();
  const std::int64_t step = boot_time - std::exchange(boot_time_, boot_time);
  if (std::abs(step) < kLeastClockStep) return;
  log_.warn({.what = fmt::format("the clock was set {} by {} s", step > 0 ? "forward" : "back",
                                 with_commas((std::abs(step) + kNanosPerSecond / 2) / kNanosPerSecond)),
             .remedy = "New slices are dated by it; retention goes by the time that has really passed."});
}

}  // namespace flamewright
