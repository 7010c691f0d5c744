#include "collector/experiment/plan/load_plan.hpp"

#include <algorithm>

namespace flamewright::lab {

bool LoadPlan::names(const std::string& placeholder) const {
  return std::ranges::any_of(command, [&](const std::string& word) {
    return std::ranges::count(placeholders_in(word), placeholder) > 0;
  });
}

}  // namespace flamewright::lab
