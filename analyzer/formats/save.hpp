#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/output.hpp"
#include "analyzer/model/profile.hpp"

namespace flamewright {

// "folded", "pprof", "speedscope"
std::vector<std::string> writable_formats();

// The format that a name such as "cpu.pprof" asks for. Throws Error, listing the endings, when there is none.
std::string_view format_for_path(const std::string& path);

// Formats that hold one value write the default metric.
void save_profile(const Profile& profile, std::string_view format, Sink& sink);

}  // namespace flamewright
