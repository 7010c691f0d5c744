#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/base/error.hpp"
#include "analyzer/model/profile.hpp"
#include "collector/agent/push/http.hpp"
#include "collector/agent/push/settings.hpp"

// What is said to each server, and what its answers mean.
namespace flamewright {

struct PushProtocol {
  std::string_view name;
  std::string_view route;
  std::string_view content_type;
  std::int64_t most_age = 0;  // by its default settings; 0 is no limit
  // The request that carries `pprof`, which is all or part of `profile`.
  std::string (*request)(const Profile& profile, const std::string& pprof) = nullptr;

  // `url` is the server's address, with or without the route.
  std::string url_for(std::string url) const;
};

const PushProtocol& protocol_for(const PushSettings& settings);

enum class PushVerdict : std::uint8_t {
  accepted,
  try_again,  // the fault is with the server, the network or our settings, and may be mended
  too_large,
  refused,  // the fault is with this profile
};

PushVerdict verdict_of(const HttpReply& reply);

// For a reply that is not accepted.
Problem problem_of(const HttpReply& reply);

}  // namespace flamewright
