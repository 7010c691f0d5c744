#pragma once

#include <vector>

#include "analyzer/diff/run_rows.hpp"
#include "analyzer/diff/yardstick.hpp"

namespace flamewright {

// A function's self or total cost that stands out.
struct Suspect {
  FrameId frame{};
  bool in_self = false;
  double points = 0;
  double margin = 0;        // half of its interval
  double size = 0;          // both sides' cost added up, in points
  bool one_sided = false;   // the function is new or gone
  bool reshuffled = false;  // its self changed while its total did not, as after inlining

  // How well it parts changed samples from the others. An ancestor has the same change in a greater size.
  double score() const { return points * points / size; }
};

// The few suspects that explain the rest. Cause::function is a FrameId's index.
std::vector<Cause> find_causes(const Profile& merged, const RunRows& rows, const Series& points_per_weight,
                               const std::vector<Suspect>& suspects);

}  // namespace flamewright
