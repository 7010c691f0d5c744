#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Names in profiles are arbitrary bytes. These functions make them safe for each place that shows them.
namespace flamewright {

using Strings = std::vector<std::string>;

// Valid UTF-8 on one line: control characters, text-direction overrides and stray bytes become \xNN or
// \uNNNN.
std::string printable(std::string_view bytes);

// printable(), line by line.
std::string printable_lines(std::string_view bytes);

// printable(), with the five markup characters as entities. Fit for XML and HTML text and attributes.
std::string escape_markup(std::string_view bytes);

// Valid UTF-8 with control characters kept: only stray bytes become \xNN. For JSON and protobuf strings.
std::string valid_utf8(std::string_view bytes);

std::size_t count_characters(std::string_view utf8);

// At most `characters` long, ending in an ellipsis when cut.
std::string elide(std::string_view utf8, std::size_t characters);

// 1234567 -> "1,234,567"
std::string with_commas(std::int64_t number);

// (1, "run") -> "1 run"; (1200, "run") -> "1,200 runs"
std::string counted(std::int64_t number, std::string_view noun);

}  // namespace flamewright
