#pragma once

#include <cstddef>
#include <vector>

namespace flamewright {

// A change in series[0], or in one of its parts, between two stretches of points.
struct Shift {
  std::size_t begin = 0, split = 0, end = 0;  // before: [begin, split). After: [split, end)
  bool creep = false;                         // a slope fits the two better than a step at `split`
};

// By binary segmentation. The first series is a total and the others are its largest parts, all of one
// length. The result is in order, and each stretch ends at the neighbouring steps.
std::vector<Shift> find_shifts(const std::vector<std::vector<double>>& series);

}  // namespace flamewright
