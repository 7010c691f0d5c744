#include "target-server/http/head.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace flamewright::http {
namespace {

enum CharacterClass : std::uint8_t { kToken = 1, kTarget = 2, kText = 4, kDigit = 8 };

constexpr auto kClasses = [] {
  std::array<std::uint8_t, 256> classes{};
  for (int c = 0; c < 256; ++c) {
    const bool visible = c > ' ' && c < 0x7f;
    const bool separator = std::string_view("\"(),/:;<=>?@[\\]{}").find(static_cast<char>(c)) < 256;
    if (visible) classes[c] |= separator ? kTarget : kTarget | kToken;
    if (visible || c == ' ' || c == '\t' || c >= 0x80) classes[c] |= kText;
    if (c >= '0' && c <= '9') classes[c] |= kDigit;
  }
  return classes;
}();

// Reads from left to right. After a step fails, failure() tells wrong input from too little.
class Cursor {
 public:
  explicit Cursor(std::string_view input) : at_(input.data()), end_(at_ + input.size()) {}

  std::string_view take(CharacterClass wanted) {
    const char* start = at_;
    const char* at = at_;
    while (at != end_ && (kClasses[static_cast<unsigned char>(*at)] & wanted) != 0) ++at;
    at_ = at;
    return {start, at};
  }
  bool expect(std::string_view literal) {
    for (const char c : literal) {
      if (!next_is(c)) return false;
      ++at_;
    }
    return true;
  }
  bool next_is(char c) const { return at_ != end_ && *at_ == c; }
  Parse failure() const { return at_ == end_ ? Parse::kPartial : Parse::kMalformed; }
  const char* position() const { return at_; }

 private:
  const char* at_;
  const char* end_;
};

bool same_word(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
}

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

// What the fields that bear on framing have said.
struct Fields {
  int hosts = 0, lengths = 0, codings = 0;
  bool close = false, keep_alive = false, chunked = false, expects_continue = false;
  std::uint64_t length = 0;

  void note_connection(std::string_view options) {
    while (!options.empty()) {
      const std::size_t comma = std::min(options.find(','), options.size());
      const std::string_view option = trimmed(options.substr(0, comma));
      close |= same_word(option, "close");
      keep_alive |= same_word(option, "keep-alive");
      options.remove_prefix(std::min(comma + 1, options.size()));
    }
  }

  // Returns false for a value that makes no sense.
  bool note(std::string_view name, std::string_view value) {
    if (same_word(name, "host")) {
      ++hosts;
    } else if (same_word(name, "connection")) {
      note_connection(value);
    } else if (same_word(name, "content-length")) {
      const auto [rest, error] = std::from_chars(value.begin(), value.end(), length);
      return error == std::errc() && rest == value.end() && ++lengths == 1;
    } else if (same_word(name, "transfer-encoding")) {
      chunked = same_word(value, "chunked") && codings == 0;
      ++codings;
    } else if (same_word(name, "expect")) {
      expects_continue = same_word(value, "100-continue");
    }
    return true;
  }
};

Parse read_version(Cursor& cursor, int& major, int& minor) {
  if (!cursor.expect("HTTP/")) return cursor.failure();
  const std::string_view first = cursor.take(kDigit);
  if (!cursor.expect(".")) return cursor.failure();
  const std::string_view second = cursor.take(kDigit);
  if (first.size() != 1 || second.size() != 1) return cursor.failure();
  major = first[0] - '0';
  minor = second[0] - '0';
  return Parse::kComplete;
}

// From the end of the start line to the end of the head.
Parse read_fields(Cursor& cursor, Fields& fields, Head& head) {
  if (!cursor.expect("\r\n")) return cursor.failure();
  while (!cursor.next_is('\r')) {
    const std::string_view name = cursor.take(kToken);
    if (name.empty() || !cursor.expect(":")) return cursor.failure();
    const std::string_view value = cursor.take(kText);
    if (!cursor.expect("\r\n")) return cursor.failure();
    if (!fields.note(name, trimmed(value))) return Parse::kMalformed;
  }
  if (!cursor.expect("\r\n")) return cursor.failure();
  if (fields.codings > 0 && (fields.lengths > 0 || head.minor_version == 0)) return Parse::kMalformed;
  head.keep_alive = !fields.close && (head.minor_version > 0 || fields.keep_alive);
  head.body = {fields.chunked ? Framing::kChunked : Framing::kLength, fields.length};
  return Parse::kComplete;
}

Parse refuse(RequestHead& head, int status) {
  head.refusal = status;
  return Parse::kMalformed;
}

}  // namespace

bool is_field(std::string_view line) {
  Cursor cursor(line);
  return !cursor.take(kToken).empty() && cursor.next_is(':');
}

Parse parse_request(std::string_view input, RequestHead& head) {
  Cursor cursor(input);
  while (cursor.next_is('\r')) {
    if (!cursor.expect("\r\n")) return cursor.failure();
  }
  head.method = cursor.take(kToken);
  if (head.method.empty() || !cursor.expect(" ")) return cursor.failure();
  head.target = cursor.take(kTarget);
  if (head.target.empty() || !cursor.expect(" ")) return cursor.failure();
  int major = 0;
  Fields fields;
  Parse result = read_version(cursor, major, head.minor_version);
  if (result == Parse::kComplete) result = read_fields(cursor, fields, head);
  if (result != Parse::kComplete) return result;
  if (major != 1) return refuse(head, 505);
  if (fields.codings > 0 && !fields.chunked) return refuse(head, 501);
  if (fields.hosts > 1 || (fields.hosts == 0 && head.minor_version > 0)) return refuse(head, 400);
  head.expects_continue = fields.expects_continue && head.minor_version > 0;
  head.bytes = cursor.position() - input.data();
  return Parse::kComplete;
}

Parse parse_response(std::string_view input, ResponseHead& head) {
  Cursor cursor(input);
  int major = 0;
  if (const Parse result = read_version(cursor, major, head.minor_version); result != Parse::kComplete) {
    return result;
  }
  if (!cursor.expect(" ")) return cursor.failure();
  const std::string_view status = cursor.take(kDigit);
  if (status.size() != 3 || major != 1) return cursor.failure();
  std::from_chars(status.begin(), status.end(), head.status);
  cursor.take(kText);
  Fields fields;
  if (const Parse result = read_fields(cursor, fields, head); result != Parse::kComplete) return result;
  if (head.status < 200 || head.status == 204 || head.status == 304) {
    head.body = {};
  } else if (!fields.chunked && fields.lengths == 0) {
    head.body.kind = Framing::kUntilClose;
    head.keep_alive = false;
  }
  head.bytes = cursor.position() - input.data();
  return Parse::kComplete;
}

}  // namespace flamewright::http
