#include "analyzer/trend/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>

namespace flamewright {
namespace {

using Values = std::span<const double>;

// A smaller share of the total is not worth a word, however certain: traffic alone moves as much.
constexpr double kLeastShare = 0.05;
// One odd point is a spike, not a change.
constexpr std::size_t kShortestStretch = 2;

double mean_of(Values values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// From the differences of neighbours. Their median is blind to the few that are changes.
double noise_of(Values values) {
  std::vector<double> differences;
  for (std::size_t at = 1; at < values.size(); ++at)
    differences.push_back(std::abs(values[at] - values[at - 1]));
  std::ranges::sort(differences);
  constexpr double kMedianOfDifference = 0.954;  // of two standard normal values
  return differences[differences.size() / 2] / kMedianOfDifference;
}

// The sum of squares that a straight line explains.
double explained_by_slope(Values values) {
  const double middle = static_cast<double>(values.size() - 1) / 2;
  double products = 0, squares = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    products += (static_cast<double>(at) - middle) * values[at];
    squares += std::pow(static_cast<double>(at) - middle, 2);
  }
  return products * products / squares;
}

double median_of(Values values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

// A running median of three, which removes spikes and keeps steps where they are.
std::vector<double> without_spikes(Values values) {
  std::vector<double> smooth;
  smooth.reserve(values.size());
  for (std::size_t at = 0; at < values.size(); ++at)
    smooth.push_back(median_of(values.subspan(std::clamp<std::size_t>(at, 1, values.size() - 2) - 1, 3)));
  return smooth;
}

struct Smoothed {
  std::vector<double> values;
  double noise;
};

std::optional<Shift> strongest_shift(const std::vector<Smoothed>& series, std::size_t begin,
                                     std::size_t end) {
  const std::size_t count = end - begin;
  const double level = mean_of(Values(series[0].values).subspan(begin, count));
  // Above the largest of this many normal values, with room for a noise that is only estimated.
  double strongest =
      std::sqrt(2 * std::log(static_cast<double>(series.size() * series[0].values.size()))) + 2;
  std::optional<Shift> found;
  for (const auto& [all, noise] : series) {
    const Values values = Values(all).subspan(begin, count);
    for (std::size_t before = kShortestStretch; before + kShortestStretch <= count; ++before) {
      const double change = std::abs(mean_of(values.subspan(before)) - mean_of(values.first(before)));
      const double weight = static_cast<double>(before * (count - before)) / static_cast<double>(count);
      const double strength = change * std::sqrt(weight) / std::max(noise, kLeastShare * level / 10);
      if (!(strength > strongest) || change < kLeastShare * level) continue;
      strongest = strength;
      found = {begin, begin + before, end, explained_by_slope(values) > weight * change * change};
    }
  }
  return found;
}

}  // namespace

std::vector<Shift> find_shifts(const std::vector<std::vector<double>>& series) {
  if (series[0].size() < 2 * kShortestStretch) return {};
  std::vector<Smoothed> smoothed;
  smoothed.reserve(series.size());
  for (const std::vector<double>& values : series)
    smoothed.push_back({without_spikes(values), noise_of(values)});
  std::vector<Shift> shifts;
  for (std::vector<std::pair<std::size_t, std::size_t>> open{{0, series[0].size()}}; !open.empty();) {
    const auto [begin, end] = open.back();
    open.pop_back();
    const std::optional<Shift> shift = strongest_shift(smoothed, begin, end);
    if (shift) shifts.push_back(*shift);
    if (shift && !shift->creep) open.insert(open.end(), {{begin, shift->split}, {shift->split, end}});
  }
  std::ranges::sort(shifts, {}, &Shift::split);
  for (Shift& shift : shifts) {
    for (const Shift& other : shifts) {
      if (!other.creep && other.split < shift.split) shift.begin = std::max(shift.begin, other.split);
      if (!other.creep && other.split > shift.split) shift.end = std::min(shift.end, other.split);
    }
  }
  return shifts;
}

}  // namespace flamewright
