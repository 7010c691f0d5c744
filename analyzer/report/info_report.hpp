#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analyzer/query/summary.hpp"

// What a profile holds, and how far to trust it.
namespace flamewright {

// Labels and values, for whatever is known. The viewer shows the same lines.
std::vector<std::pair<std::string, std::string>> info_lines(const Profile& profile, const Summary& summary);

std::string info_text(const Profile& profile, const std::string& format);
std::string info_json(const Profile& profile, const std::string& format);

}  // namespace flamewright
