#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/formats/perf_script/lines.hpp"
#include "analyzer/formats/reading.hpp"

// The text that `perf script` prints.
namespace flamewright {

bool sniff_perf_script(std::string_view head);
void read_perf_script(Reading& reading);

// The same, with the caller's names for frames that have no symbol, in place of "[module]".
using NameUnknown = std::function<std::string(const perf_script::FrameLine&)>;
void read_perf_script_naming(Reading& reading, const NameUnknown& name_unknown);

}  // namespace flamewright
