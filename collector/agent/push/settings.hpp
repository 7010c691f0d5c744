#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace flamewright {

enum class PushServer : std::uint8_t { pyroscope, parca };

inline constexpr const char* kPushTokenVariable = "FLAMEWRIGHT_PUSH_TOKEN";

struct PushSettings {
  std::string url;                   // empty when nothing is pushed
  std::optional<PushServer> server;  // when empty, the URL tells
  std::string token_file;
  std::string user;  // makes the token a password
  std::string tenant;
  std::string ca_file;
  // Of one profile, before compression. Pyroscope's rate limit never lets more than 2 MiB through at once.
  std::int64_t most_bytes = std::int64_t{1} << 20;
  std::optional<std::int64_t> most_age;  // when empty, the server's default; 0 is no limit
};

}  // namespace flamewright
