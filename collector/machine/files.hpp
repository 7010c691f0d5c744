#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The files of /proc and /sys. They come and go, so one that can't be read is taken to be empty.
namespace flamewright {

// Without its last newline.
std::string read_kernel_file(const std::string& path);

std::vector<std::string> read_kernel_lines(const std::string& path);

// The value on the first line of the form "key: value".
std::string read_kernel_field(const std::string& path, std::string_view key);

// Throws Error.
void write_kernel_file(const std::string& path, const std::string& value);

// The entries of a directory that are named by a number, such as pids, in rising order.
std::vector<std::int32_t> numbered_entries(const std::string& directory);

// 0 for anything but a number.
std::int32_t number_or_zero(std::string_view text);

}  // namespace flamewright
