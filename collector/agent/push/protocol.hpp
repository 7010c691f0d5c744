#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/base/error.hpp"
#include "analyzer/model/profile.hpp"
#include "collector/agent/push/http.hpp"
#include "collector/agent/push/parts.hpp"
#include "collector/agent/push/settings.hpp"

// What is said to each server, and what its answers mean.
namespace flamewright {

struct PushProtocol {
  std::string_view name;
  std::string_view route;
  std::string_view content_type;
  std::int64_t most_age = 0;         // by its default settings; 0 is no limit
  bool keeps_sample_labels = false;  // or only those of a series
  // The request that carries these series, which are all or part of `profile`.
  std::string (*request)(const Profile& profile, std::span<const Series> all_series) = nullptr;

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
