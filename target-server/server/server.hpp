#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "target-server/routes/handler.hpp"

namespace flamewright::target {

struct ServerSettings {
  std::string host = "127.0.0.1";
  std::int64_t port = 8080;
  std::int64_t loops = 0;
  std::int64_t instances = 0;
  std::string backend = "epoll";
  std::string io = "recv-send";
  std::string build = "default";
  bool pin = false;
  bool steer = false;
  std::int64_t busy_poll_us = 0;
  std::map<std::string, std::int64_t> pools = {{"default", 4}};
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(60);
  std::int64_t max_header_bytes = 8192;
  std::int64_t max_body_bytes = 1 << 20;
};

// Serves from construction to destruction, which lets requests in hand finish.
class Server {
 public:
  explicit Server(ServerSettings settings);
  ~Server();

  const std::string& address() const { return address_; }

 private:
  void make_loops();
  void make_handlers();
  void start_loops();
  void stop_loops();
  std::string stats() const;

  const std::vector<int> cpus_ = allowed_cpus();
  const ServerSettings settings_;
  std::string address_;
  // In this order: pools post to loops, and running loops use everything.
  std::vector<std::unique_ptr<Loop>> loops_;
  Site site_;
  std::vector<std::unique_ptr<Handler>> handlers_;
  std::deque<Thread> threads_;
};

}  // namespace flamewright::target
