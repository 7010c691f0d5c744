#pragma once

#include <string_view>

#include "analyzer/base/output.hpp"
#include "analyzer/formats/reading.hpp"

namespace flamewright {

bool sniff_speedscope(std::string_view head);
void read_speedscope(Reading& reading);
void write_speedscope(const Profile& profile, Sink& sink);

// What Chrome's developer tools and `node --cpu-prof` save.
bool sniff_cpuprofile(std::string_view head);
void read_cpuprofile(Reading& reading);

// The trace event format: Chrome's performance panel, clang -ftime-trace, and many more.
bool sniff_chrome_trace(std::string_view head);
void read_chrome_trace(Reading& reading);

// The Firefox Profiler's files, which samply writes too.
bool sniff_firefox(std::string_view head);
void read_firefox(Reading& reading);

}  // namespace flamewright
