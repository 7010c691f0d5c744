#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "target-server/system/socket.hpp"

namespace flamewright::target {

struct LoadSettings {
  std::string url;
  std::string method = "GET";
  std::vector<std::string> headers;
  std::string body;
  std::int64_t connections = 64;
  std::int64_t threads = 1;
  std::int64_t pipeline = 1;
  std::int64_t rate = 0;  // requests a second; 0 is a closed loop
  std::chrono::milliseconds duration = std::chrono::seconds(10);
  std::chrono::milliseconds warm_up{};
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
  std::string backend = "auto";
  bool pin = false;
  bool json = false;
};

// Where requests go, and their bytes.
struct Destination {
  Address address;
  std::string request;
};

// Throws std::runtime_error when the URL is wrong or nothing listens there.
Destination find_destination(const LoadSettings& settings);

}  // namespace flamewright::target
