#pragma once

#include <map>
#include <string>

#include "analyzer/console/command.hpp"
#include "collector/capture/options.hpp"

// The flags that every command that samples has. The variables' values are shown as the defaults.
namespace flamewright {

// -p, --name, --cgroup and -a, and --children.
void add_target_flags(Command& command, Targets& targets);

// How many of those four kinds were given.
int count_target_kinds(const Targets& targets);

// -F, --mode, --event and the limits.
void add_capture_flags(Command& command, CaptureOptions& options);

// --label KEY=VALUE.
void add_label_flag(Command& command, std::map<std::string, std::string>& labels);

}  // namespace flamewright
