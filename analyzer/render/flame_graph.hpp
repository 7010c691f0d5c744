#pragma once

#include <string>

#include "analyzer/render/flame_options.hpp"

// From a profile to its picture.
namespace flamewright {

// Draws the default metric.
void write_flame_graph(const Profile& profile, const FlameOptions& options, Sink& sink);

// The part of a tooltip that is in brackets: "1,200 samples, 12.00%".
std::string describe_weight(std::int64_t weight, std::int64_t total, const Metric& metric,
                            const FlameOptions& options = {});

}  // namespace flamewright
