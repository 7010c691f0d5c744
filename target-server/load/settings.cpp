#include "target-server/load/settings.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <strings.h>

#include <algorithm>
#include <stdexcept>

#include "target-server/http/head.hpp"
#include "target-server/system/flags.hpp"

namespace flamewright::target {
namespace {

struct Url {
  std::string authority, host, path;
  int port = 80;
};

Url parse_url(const std::string& text) {
  constexpr std::string_view kPlainHttp = "http://";
  if (!text.starts_with(kPlainHttp)) {
    throw std::runtime_error(
        fmt::format("'{}' is not a URL such as http://127.0.0.1:8080/json\n"
                    "Only plain HTTP is spoken.",
                    text));
  }
  const std::string rest = text.substr(kPlainHttp.size(), text.find('#') - kPlainHttp.size());
  Url url;
  url.host = url.authority = rest.substr(0, rest.find_first_of("/?"));
  url.path = rest.substr(url.authority.size());
  if (!url.path.starts_with('/')) url.path = fmt::format("/{}", url.path);
  if (const std::size_t colon = url.host.rfind(':'); colon != std::string::npos && !url.host.ends_with(']')) {
    url.port = static_cast<int>(integer_between(url.host.substr(colon + 1), 1, 65535));
    url.host.resize(colon);
  }
  if (url.host.starts_with('[') && url.host.ends_with(']'))
    url.host = url.host.substr(1, url.host.size() - 2);
  return url;
}

std::string format_request(const LoadSettings& settings, const Url& url) {
  std::string text = fmt::format("{} {} HTTP/1.1\r\n", settings.method, url.path);
  const auto names_host = [](const std::string& field) {
    return strncasecmp(field.c_str(), "host:", 5) == 0;
  };
  if (std::ranges::none_of(settings.headers, names_host)) text += "Host: " + url.authority + "\r\n";
  for (const std::string& field : settings.headers) text += field + "\r\n";
  if (!settings.body.empty()) text += fmt::format("Content-Length: {}\r\n", settings.body.size());
  text += "\r\n";
  http::RequestHead head;
  if (http::parse_request(text, head) != http::Parse::kComplete || head.bytes != text.size()) {
    throw std::runtime_error(
        "the URL, method and headers do not make a valid request\n"
        "Write a header as 'Name: value', and a space in a URL as %20.");
  }
  return text + settings.body;
}

// Returns an errno value, or 0.
int try_connecting(const Address& address, std::chrono::milliseconds timeout) {
  const Descriptor socket = open_stream(address);
  if (!socket.valid()) return errno;
  if (connect(socket.number(), address.raw(), address.size) != 0 && errno != EINPROGRESS) return errno;
  pollfd writable{.fd = socket.number(), .events = POLLOUT};
  if (poll(&writable, 1, static_cast<int>(timeout.count())) != 1) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

}  // namespace

Destination find_destination(const LoadSettings& settings) {
  const Url url = parse_url(settings.url);
  const std::string request = format_request(settings, url);
  int error = 0;
  for (const Address& address : resolve_host(url.host, url.port)) {
    error = try_connecting(address, settings.timeout);
    if (error == 0) return {address, request};
  }
  throw std::runtime_error(
      fmt::format("cannot connect to {}: {}\nCheck that the server runs, and on that port.", url.authority,
                  std::generic_category().message(error)));
}

}  // namespace flamewright::target
