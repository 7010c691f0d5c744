#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target-server/http/response.hpp"
#include "target-server/reactor/loop.hpp"
#include "target-server/reactor/worker_pool.hpp"

namespace flamewright::target {

// Written by one thread and read by any, which needs no locked instruction.
class Counter {
 public:
  void add(std::int64_t amount) { value_.store(get() + amount, std::memory_order_relaxed); }
  std::int64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_ = 0;
};

// What all handlers share.
struct Site {
  std::size_t max_header_bytes = 0;
  std::uint64_t max_body_bytes = 0;
  std::vector<std::unique_ptr<WorkerPool>> pools;
  std::function<std::string()> stats;
  std::atomic<bool> stopping = false;
};

struct Request {
  std::string_view method, target, body;
  http::Manner manner;
};

// One instance of the application: the routes, and its own counts. It lives on one loop.
class alignas(64) Handler {
 public:
  Handler(const Site& shared, Loop& loop) : site(shared), loop_(loop) {}

  std::unique_ptr<Session> open_session(Token connection);

  // Returns false when the work went to a pool, which will resume the connection for finish_blocking().
  bool answer(const Request& request, Token connection, std::string& output);
  void finish_blocking(http::Manner manner, std::string& output);
  void reply(const http::Response& response, http::Manner manner, std::string& output);

  const Site& site;
  Counter requests, errors, accepted, open;

 private:
  http::Response serialise_message();
  http::Response spin(std::string_view query);
  std::optional<http::Response> block(std::string_view query, Token connection);

  Loop& loop_;
  http::ResponseWriter writer_;
  std::string scratch_;
};

// The optimisation level at which this copy of the request path was compiled.
std::string_view request_path_build();

}  // namespace flamewright::target
