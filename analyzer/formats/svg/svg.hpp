#pragma once

#include <string_view>

#include "analyzer/formats/reading.hpp"

// Flame graphs drawn by flamegraph.pl, Inferno or Flamewright, read back from their boxes.
namespace flamewright {

bool sniff_svg(std::string_view head);
void read_svg(Reading& reading);

}  // namespace flamewright
