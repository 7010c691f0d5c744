#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/formats/confidence.hpp"
#include "analyzer/formats/perf_script/lines.hpp"
#include "analyzer/formats/reading.hpp"

// The text that `perf script` prints.
namespace flamewright {

Confidence sniff_perf_script(std::string_view head);
void read_perf_script(Reading& reading);

// Where a reading may depart from ours, as Inferno's does.
struct PerfScriptDialect {
  std::function<std::string(const perf_script::FrameLine&)> name_unknown;  // for frames without a symbol
  bool ignore_modifiers = false;                                           // of events
};

void read_perf_script_as(Reading& reading, const PerfScriptDialect& dialect);

}  // namespace flamewright
