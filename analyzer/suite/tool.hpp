#pragma once

#include <filesystem>

#include "analyzer/base/subprocess.hpp"
#include "analyzer/base/text.hpp"

namespace flamewright::suite {

// Runs a command to its end, without input. Throws Error when it can't start, or on SIGINT or SIGTERM.
CapturedRun run_tool(const Strings& command, const std::filesystem::path& directory,
                     const Strings& environment = {});

// Its standard output. Also throws Error when it fails, with the end of what it printed.
std::string output_of(const Strings& command, const std::filesystem::path& directory,
                      const Strings& environment = {});

// The last lines, as many as fit a message.
std::string end_of_text(std::string_view text);

}  // namespace flamewright::suite
