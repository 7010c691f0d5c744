#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/profile.hpp"

// What pprof has no field for travels as comments of the form "flamewright.KEY=VALUE".
namespace flamewright::pprof {

std::vector<std::string> comments_for(const Profile& profile);

// Fills in `metadata` and the metrics' sample counts and aggregations. Returns whether Flamewright wrote the
// comments. Throws Error when they are of a newer major version.
bool apply_comments(const std::vector<std::string_view>& comments, Metadata& metadata,
                    std::vector<Metric>& metrics);

// pprof's values are integers, so the scale goes into the unit, where any tool shows it: "1e-3 seconds".
std::string scaled_unit(const Metric& metric);
Metric metric_from(std::string_view type, std::string_view unit);

}  // namespace flamewright::pprof
