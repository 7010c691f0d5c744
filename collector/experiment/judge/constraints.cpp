#include "collector/experiment/judge/constraints.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright::lab {

std::string why_invalid(const tuning::Step& step, const Constraints& constraints) {
  if (!step.measured()) return step.reason;
  std::int64_t most_errors = 0;
  for (const tuning::Pair& pair : step.pairs)
    most_errors = std::max(most_errors, pair.head.errors.value_or(0));
  for (const tuning::Run& run : step.runs) {
    most_errors = std::max(most_errors, run.errors.value_or(0));
    if (!run.settings_unmet.empty()) return run.settings_unmet.front();
  }
  return most_errors > constraints.errors ? counted(most_errors, "error") + " in a run" : "";
}

std::string why_unusable(const tuning::Step& step, const Constraints& constraints) {
  if (std::string reason = why_invalid(step, constraints); !reason.empty()) return reason;
  if (constraints.p99 && step.latency_us.p99 > constraints.p99) {
    return fmt::format("its p99 of {} is above {}", format_duration(*step.latency_us.p99 * 1e3),
                       format_duration(*constraints.p99 * 1e3));
  }
  if (step.requests_per_second < constraints.throughput.value_or(0))
    return fmt::format("its throughput of {:.0f} is below {:.0f}", step.requests_per_second,
                       *constraints.throughput);
  return {};
}

}  // namespace flamewright::lab
