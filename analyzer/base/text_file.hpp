#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Small files, read whole: what people and the kernel write, not profiles.
namespace flamewright {

// Throws Error, without a place, when reading fails or brings more than limits::kSmallFileBytes.
std::string read_to_end(int descriptor);

// For a file that may well be absent or forbidden, as in /proc and /sys. Empty then, with the cause in errno.
std::optional<std::string> try_read_file(const std::filesystem::path& path);

// Without any byte-order mark. Throws Error when the file can't be read or is too large to be one of these.
std::string read_text_file(const std::string& path);

// The same, line by line, without line ends of either kind.
std::vector<std::string> read_text_lines(const std::string& path);

}  // namespace flamewright
