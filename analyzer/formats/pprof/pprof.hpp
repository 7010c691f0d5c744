#pragma once

#include <string_view>

#include "analyzer/base/output.hpp"
#include "analyzer/formats/reading.hpp"

// pprof, which is also Flamewright's own file. docs/formats.md describes what we add to it.
namespace flamewright {

bool sniff_pprof(std::string_view head);
void read_pprof(Reading& reading);
void write_pprof(const Profile& profile, Sink& sink);

}  // namespace flamewright
