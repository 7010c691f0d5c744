#pragma once

#include "analyzer/console/command.hpp"

namespace flamewright {

// -q, and Inferno's -v, which has nothing to add to our warnings.
inline void add_inferno_logging_flags(Command& command, bool& quiet) {
  command.flag("-q,--quiet", "Print no warnings and no progress", quiet);
  command.option("-v,--verbose", "", "Ignored, for compatibility with Inferno; every warning is shown anyway",
                 [](const std::string&) {});
}

}  // namespace flamewright
