#pragma once

#include <string_view>

#include "analyzer/formats/reading.hpp"

// What `perf record` writes, to a file or a pipe. Stacks are unwound and named here, without perf.
namespace flamewright {

bool sniff_perf_data(std::string_view head);
void read_perf_data(Reading& reading);

}  // namespace flamewright
