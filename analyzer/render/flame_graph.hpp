#pragma once

#include <functional>
#include <string>

#include "analyzer/render/svg.hpp"

// From a profile to its picture.
namespace flamewright {

// Of the picture's width: an eighth of a pixel, which leaves something to see after zooming.
inline constexpr double kDefaultLeastShare = 0.0001;

struct FlameOptions {
  SvgOptions svg;  // the legend and the profile's caveats are added to it
  Direction direction = Direction::top_down;
  double least_share = kDefaultLeastShare;
  bool by_module = false;  // colours tell modules apart
  bool short_names = false;
  std::string count_name;  // the word after each weight; empty for the metric's own
  double factor = 1;       // multiplies the weights that are shown
};

// Draws the default metric.
void write_flame_graph(const Profile& profile, const FlameOptions& options, Sink& sink);

// The part of a tooltip that is in brackets: "1,200 samples, 12.00%".
std::string describe_weight(std::int64_t weight, std::int64_t whole, const Metric& metric,
                            const FlameOptions& options = {});

}  // namespace flamewright
