#include "analyzer/trend/trend.hpp"

#include <algorithm>
#include <cmath>

namespace flamewright {

std::vector<std::pair<std::string, double>> largest_changes(const FunctionChanges& changes) {
  constexpr std::size_t kMostFunctions = 3;
  std::vector<std::pair<std::string, double>> largest(changes.begin(), changes.end());
  std::ranges::sort(largest, std::greater(), [](const auto& it) { return std::abs(it.second); });
  largest.resize(std::min(largest.size(), kMostFunctions));
  while (!largest.empty() && 3 * std::abs(largest.back().second) <= std::abs(largest.front().second))
    largest.pop_back();
  return largest;
}

}  // namespace flamewright
