#pragma once

#include <optional>
#include <string>

// A selector picks a value from a server's stats page. It is a JSON pointer such as /pools/db/threads, or
// else a pattern with one group.
namespace flamewright::lab {

// Throws Error, without a place, for one that could select nothing.
void check_selector(const std::string& selector);

// Empty when the page has no such value.
std::optional<std::string> select_value(const std::string& page, const std::string& selector);

}  // namespace flamewright::lab
