#pragma once

#include <string>
#include <vector>

#include "analyzer/base/subprocess.hpp"

// Running other programs, and reading what they print.
namespace flamewright::lab {

// Returns standard output. Throws Error with the tool's own words when it fails.
std::string run_tool(const std::vector<std::string>& command, const SpawnOptions& options = {});

// The first group of the pattern's first match, in which ^ and $ match at each line. Empty without one.
std::string first_match(const std::string& text, const std::string& pattern);
std::string last_match(const std::string& text, const std::string& pattern);

// The last megabyte of what a program wrote to a file, since a server may log every request. Empty when it
// can't be read.
std::string end_of_log(const std::string& path);

// The end of a program's messages, on one short line.
std::string last_words(const std::string& messages);

std::vector<std::string> split_words(const std::string& text);

}  // namespace flamewright::lab
