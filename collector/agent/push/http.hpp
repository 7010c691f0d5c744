#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "collector/agent/push/settings.hpp"

namespace flamewright {

struct HttpReply {
  long status = 0;
  std::string content_type;
  std::string body;  // its start, with the token blanked out should the server repeat it
  std::chrono::seconds retry_after{0};
};

// Posts to one URL over a kept connection, with TLS verified and without following redirects.
class HttpClient {
 public:
  // Throws Error when the URL, the token or the certificates can't be used.
  HttpClient(PushSettings settings, const std::string& url);

  // Whether a token would cross the network unencrypted.
  bool exposes_token() const;

  // Throws Error, without a place, when no reply comes. `give_up` is asked at least once a second.
  HttpReply post(std::string_view content_type, std::string_view body, std::function<bool()> give_up);

 private:
  // Read for each request, so that a token can be replaced while the agent runs.
  std::string read_token() const;

  PushSettings settings_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace flamewright
