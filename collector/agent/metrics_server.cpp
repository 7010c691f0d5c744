#include "collector/agent/metrics_server.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"

namespace flamewright {
namespace {

// Clients are served one at a time, so none may take long.
constexpr std::chrono::milliseconds kTimeForRequest{1000};
constexpr std::size_t kMostRequestBytes = 16 << 10;

// Empty unless its head comes whole and in time.
std::string receive_request(int client) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeForRequest;
  std::string request;
  while (request.find("\r\n\r\n") == std::string::npos) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd readable{.fd = client, .events = POLLIN};
    if (left.count() <= 0 || ::poll(&readable, 1, static_cast<int>(left.count())) <= 0) return {};
    std::array<char, 2048> buffer{};
    const ssize_t received = ::recv(client, buffer.data(), buffer.size(), 0);
    if (received <= 0 || request.size() > kMostRequestBytes) return {};
    request.append(buffer.data(), static_cast<std::size_t>(received));
  }
  return request;
}

}  // namespace

MetricsServer::MetricsServer(std::uint16_t port, std::function<std::string()> text)
    : text_(std::move(text)), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), port_(port) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  if (!listener_ || ::setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 16) != 0 ||
      ::getsockname(listener_.get(), generic, &size) != 0) {
    const int code = errno;
    throw system_error(code, url(), "can't be served",
                       fmt::format("Choose another {}.", Setting::metrics_port));
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

std::string MetricsServer::url() const { return fmt::format("http://127.0.0.1:{}/metrics", port_); }

void MetricsServer::serve(const std::stop_token& stop) const {
  const std::stop_callback end_accepting(stop, [this] { ::shutdown(listener_.get(), SHUT_RDWR); });
  while (!stop.stop_requested()) {
    const UniqueFd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (client) {
      answer(client.get());
    } else if (errno == EMFILE || errno == ENFILE) {
      std::this_thread::sleep_for(kTimeForRequest);
    }
  }
}

void MetricsServer::answer(int client) const {
  const std::string request = receive_request(client);
  if (request.empty()) return;
  const bool found = request.starts_with("GET /metrics ") || request.starts_with("GET /metrics?");
  const std::string body = found ? text_() : "The metrics are at /metrics.\n";
  const std::string reply = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      found ? "200 OK" : "404 Not Found", body.size(), body);
  // It is smaller than any socket's buffer.
  ::send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace flamewright
