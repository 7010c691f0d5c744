#pragma once

#include <optional>
#include <string>

// Asking a server how it is. Proxies are never used.
namespace flamewright::lab {

// Empty when nothing answers, or the status is 400 or more.
std::optional<std::string> fetch_page(const std::string& url);

bool accepts_connections(const std::string& host, int port);

}  // namespace flamewright::lab
