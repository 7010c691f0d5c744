#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analyzer/render/svg.hpp"

namespace flamewright {

// Of the picture's width: an eighth of a pixel, which leaves something to see after zooming.
inline constexpr double kDefaultLeastShare = 0.0001;

enum class Arrangement : std::uint8_t {
  by_name,         // stacks are merged, and callees stand in order of name
  as_sorted_text,  // merged, and placed as sorting folded lines places them, which is Inferno's way
  in_time,         // a flame chart: only neighbouring samples are merged. Threads stand side by side
  last_row_first,  // the same, from rows that run backwards in time, as Inferno takes folded lines to
};

struct FlameOptions {
  SvgOptions svg;  // the legend and the profile's caveats are added to it
  Direction direction = Direction::top_down;
  double least_share = kDefaultLeastShare;
  bool by_module = false;  // colours tell modules apart
  bool short_names = false;
  std::string count_name;  // the word after each weight; empty for the metric's own
  double factor = 1;       // multiplies the weights that are shown

  Arrangement arrangement = Arrangement::by_name;
  std::int64_t least_total = 0;  // the weight that the full width stands for, when above the profile's
  // For two-column input: frames are coloured by how their own weight changed since this metric.
  std::optional<MetricId> before;
  bool negate = false;  // that change is shown the other way round

  bool legend = true;
  bool describe_run = true;  // in the subtitle, when there is none
  // Has the last word on each frame. The root's name is empty until then. `share` is of the full width.
  std::function<void(FrameLook& look, double share)> restyle;
};

}  // namespace flamewright
