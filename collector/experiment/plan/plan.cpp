#include "collector/experiment/plan/plan.hpp"

#include <algorithm>

namespace flamewright::lab {

std::int64_t Timing::pair_count() const {
  constexpr std::int64_t kBudget = 25 * kNanosPerSecond, kFewest = 6, kMost = 20;
  return pairs.value_or(std::max(repeats, std::clamp(kBudget / (duration + warm_up), kFewest, kMost)));
}

}  // namespace flamewright::lab
