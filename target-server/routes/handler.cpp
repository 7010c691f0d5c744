#include "target-server/routes/handler.hpp"

#include <algorithm>
#include <charconv>

#include "target-server/http/json_writer.hpp"

#ifndef FLAMEWRIGHT_REQUEST_PATH_BUILD
#define FLAMEWRIGHT_REQUEST_PATH_BUILD "default"
#endif

namespace flamewright::target {
namespace {

constexpr std::string_view kGreeting = "Hello, World!";
constexpr std::string_view kJsonType = "application/json";
constexpr double kMostSteps = 1e8;
constexpr double kLongestBlockMs = 60'000;

// Takes what precedes `separator`, and the separator, off the front of `text`.
std::string_view split_off(std::string_view& text, char separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

std::string_view parameter(std::string_view query, std::string_view name, std::string_view otherwise) {
  while (!query.empty()) {
    std::string_view pair = split_off(query, '&');
    if (split_off(pair, '=') == name) return pair;
  }
  return otherwise;
}

std::optional<double> amount_up_to(std::string_view text, double most) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || rest != text.end() || !(value >= 0 && value <= most)) return std::nullopt;
  return value;
}

// A request may name its target in full, as it would to a proxy.
std::string_view without_origin(std::string_view target) {
  constexpr std::string_view kScheme = "http://";
  if (!target.starts_with(kScheme)) return target;
  return target.substr(std::min(target.find('/', kScheme.size()), target.size()));
}

}  // namespace

std::string_view request_path_build() { return FLAMEWRIGHT_REQUEST_PATH_BUILD; }

http::Response Handler::serialise_message() {
  scratch_.clear();
  http::JsonWriter(scratch_).text("message", kGreeting).close();
  return {.content_type = kJsonType, .body = scratch_};
}

http::Response Handler::spin(std::string_view query) {
  const std::optional<double> steps = amount_up_to(parameter(query, "steps", "20000"), kMostSteps);
  if (!steps) return {.status = 400, .body = "steps must be from 0 to 100000000\n"};
  std::uint32_t state = 1;  // xorshift: each step needs the one before, so none can be optimised away
  for (auto left = static_cast<std::uint64_t>(*steps); left > 0; --left) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
  }
  scratch_.clear();
  http::JsonWriter(scratch_).number("result", state).close();
  return {.content_type = kJsonType, .body = scratch_};
}

std::optional<http::Response> Handler::block(std::string_view query, Token connection) {
  const std::optional<double> milliseconds = amount_up_to(parameter(query, "ms", "5"), kLongestBlockMs);
  if (!milliseconds) return http::Response{.status = 400, .body = "ms must be from 0 to 60000\n"};
  const auto found = std::ranges::find(site.pools, parameter(query, "pool", "default"), &WorkerPool::name);
  if (found == site.pools.end()) {
    return http::Response{.status = 404, .body = "no such pool: make it with --pool NAME=THREADS\n"};
  }
  WorkerPool& pool = **found;
  const std::chrono::microseconds span(static_cast<std::int64_t>(*milliseconds * 1000));
  if (pool.submit([&pool, span] { pool.sleep(span); }, loop_, connection)) return std::nullopt;
  return http::Response{.status = 503, .body = "the pool's queue is full\n"};
}

void Handler::reply(const http::Response& response, http::Manner manner, std::string& output) {
  requests.add(1);
  if (response.status >= 400) errors.add(1);
  writer_.write(response, manner, output);
}

void Handler::finish_blocking(http::Manner manner, std::string& output) {
  reply(serialise_message(), manner, output);
}

bool Handler::answer(const Request& request, Token connection, std::string& output) {
  std::string_view query = without_origin(request.target);
  const std::string_view path = split_off(query, '?');
  const bool reads = request.method == "GET" || request.method == "HEAD";
  std::optional<http::Response> response;
  if (path == "/echo" && (reads || request.method == "POST")) {
    response = {.content_type = "application/octet-stream", .body = request.body};
  } else if (!reads) {
    response = {.status = 405,
                .body = "method not allowed\n",
                .extra_fields = path == "/echo" ? "Allow: GET, HEAD, POST\r\n" : "Allow: GET, HEAD\r\n"};
  } else if (path == "/json") {
    response = serialise_message();
  } else if (path == "/plaintext") {
    response = {.body = kGreeting};
  } else if (path == "/cpu") {
    response = spin(query);
  } else if (path == "/block") {
    response = block(query, connection);
  } else if (path == "/stats") {
    // Not counted, so that reading the counts does not move them.
    writer_.write({.content_type = kJsonType, .body = site.stats()}, request.manner, output);
    return true;
  } else {
    response = {.status = 404, .body = "routes: /json /plaintext /cpu /block /echo /stats\n"};
  }
  if (response) reply(*response, request.manner, output);
  return response.has_value();
}

}  // namespace flamewright::target
