#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

// Answers GET /metrics on 127.0.0.1, from a thread of its own.
class MetricsServer {
 public:
  // Port 0 is any free one. Throws Error.
  MetricsServer(std::uint16_t port, std::function<std::string()> text);

  std::string url() const;

 private:
  void serve(const std::stop_token& stop) const;
  void answer(int client) const;

  std::function<std::string()> text_;
  UniqueFd listener_;
  std::uint16_t port_;
  std::jthread thread_;
};

}  // namespace flamewright
