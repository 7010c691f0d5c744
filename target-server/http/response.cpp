#include "target-server/http/response.hpp"

#include <array>
#include <charconv>

namespace flamewright::http {
namespace {

std::string_view status_line(int status) {
  switch (status) {
    case 200:
      return "HTTP/1.1 200 OK";
    case 400:
      return "HTTP/1.1 400 Bad Request";
    case 404:
      return "HTTP/1.1 404 Not Found";
    case 405:
      return "HTTP/1.1 405 Method Not Allowed";
    case 408:
      return "HTTP/1.1 408 Request Timeout";
    case 413:
      return "HTTP/1.1 413 Content Too Large";
    case 431:
      return "HTTP/1.1 431 Request Header Fields Too Large";
    case 501:
      return "HTTP/1.1 501 Not Implemented";
    case 503:
      return "HTTP/1.1 503 Service Unavailable";
    case 505:
      return "HTTP/1.1 505 HTTP Version Not Supported";
    default:
      return "HTTP/1.1 500 Internal Server Error";
  }
}

}  // namespace

std::string format_date(std::time_t timestamp) {
  std::tm parts{};
  gmtime_r(&timestamp, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", &parts)};
}

void ResponseWriter::write(const Response& response, Manner manner, std::string& output) {
  if (const std::time_t now = std::time(nullptr); now != second_) {
    second_ = now;
    common_fields_ = "\r\nServer: flamewright\r\nDate: " + format_date(now) + "\r\nContent-Type: ";
  }
  std::array<char, 20> digits{};
  const char* digits_end = std::to_chars(digits.begin(), digits.end(), response.body.size()).ptr;
  output.append(status_line(response.status)).append(common_fields_).append(response.content_type);
  output.append("\r\nContent-Length: ").append(digits.data(), digits_end - digits.data()).append("\r\n");
  if (!manner.keep_alive) {
    output.append("Connection: close\r\n");
  } else if (manner.old_client) {
    output.append("Connection: keep-alive\r\n");
  }
  output.append(response.extra_fields).append("\r\n");
  if (!manner.head_only) output.append(response.body);
}

}  // namespace flamewright::http
