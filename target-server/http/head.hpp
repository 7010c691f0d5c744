#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// The start line and header fields of an HTTP/1.x message. Nothing is copied or allocated.
namespace flamewright::http {

enum class Parse { kComplete, kPartial, kMalformed };

// How the end of a body is found.
struct Framing {
  enum Kind { kLength, kChunked, kUntilClose } kind = kLength;
  std::uint64_t length = 0;

  bool empty() const { return kind == kLength && length == 0; }
};

struct Head {
  std::size_t bytes = 0;  // with the blank line
  int minor_version = 1;
  bool keep_alive = true;
  Framing body;
};

struct RequestHead : Head {
  std::string_view method;
  std::string_view target;
  bool expects_continue = false;
  int refusal = 400;  // the status that a malformed request deserves
};

struct ResponseHead : Head {
  int status = 0;
};

// Strict wherever two readers could disagree on where a message ends: lines end in CRLF, fields are not
// folded, and a body has one length.
Parse parse_request(std::string_view input, RequestHead& head);
Parse parse_response(std::string_view input, ResponseHead& head);

// Whether a line, without its end, has the form "Name: value".
bool is_field(std::string_view line);

}  // namespace flamewright::http
