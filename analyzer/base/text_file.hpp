#pragma once

#include <string>
#include <vector>

// Small files that people write: settings and rules, not profiles.
namespace flamewright {

// Without any byte-order mark. Throws Error when the file can't be read or is too large to be one of these.
std::string read_text_file(const std::string& path);

// The same, line by line, without line ends of either kind.
std::vector<std::string> read_text_lines(const std::string& path);

}  // namespace flamewright
