#pragma once

#include <optional>
#include <string>

// Asking a server how it is. Proxies are never used.
namespace flamewright::lab {

// Empty when nothing answers, or the status is 400 or more.
std::optional<std::string> fetch_page(const std::string& url);

bool accepts_connections(const std::string& host, int port);

// A selector is a JSON pointer such as /pools/db/threads, or else a pattern with one group. Throws Error.
void check_selector(const std::string& selector);

// Empty when the page has no such value.
std::optional<std::string> select_value(const std::string& page, const std::string& selector);

}  // namespace flamewright::lab
