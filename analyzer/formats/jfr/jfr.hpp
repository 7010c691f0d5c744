#pragma once

#include <string_view>

#include "analyzer/formats/reading.hpp"

// Java Flight Recorder files, from the JDK or async-profiler.
namespace flamewright {

bool sniff_jfr(std::string_view head);
void read_jfr(Reading& reading);

}  // namespace flamewright
