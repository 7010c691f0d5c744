#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "analyzer/base/unique_fd.hpp"
#include "collector/agent/counters.hpp"
#include "collector/agent/store.hpp"

namespace flamewright {

// In Prometheus's text format.
std::string metrics_text(const AgentCounters& counters, const StoreUsage& store, bool pushing);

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
