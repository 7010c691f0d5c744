#include <fmt/format.h>
#include <gtest/gtest.h>
#include <http_parser.h>

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "target-server/http/body.hpp"
#include "target-server/http/head.hpp"
#include "target-server/http/json_writer.hpp"
#include "target-server/http/response.hpp"

namespace flamewright::http {
namespace {

struct Message {
  std::string target, body;
  bool keep_alive = false;
  std::size_t bytes = 0;

  bool operator==(const Message&) const = default;
};

// Feeds the body in pieces of `step` bytes.
std::optional<Message> read_ours(std::string_view text, std::size_t step) {
  RequestHead head;
  if (parse_request(text, head) != Parse::kComplete) return std::nullopt;
  Message message{.target = std::string(head.target), .keep_alive = head.keep_alive, .bytes = head.bytes};
  BodyReader reader(head.body);
  for (std::size_t arrived = head.bytes;; arrived = std::min(arrived + step, text.size())) {
    std::string_view input = text.substr(message.bytes, arrived - message.bytes);
    const Parse result = reader.read(input, &message.body);
    message.bytes = arrived - input.size();
    if (result == Parse::kComplete) return message;
    if (result == Parse::kMalformed || arrived == text.size()) return std::nullopt;
  }
}

std::optional<Message> read_reference(std::string_view text, http_errno& error) {
  http_parser_settings settings{};
  settings.on_url = [](http_parser* parser, const char* at, std::size_t size) {
    static_cast<Message*>(parser->data)->target.append(at, size);
    return 0;
  };
  settings.on_body = [](http_parser* parser, const char* at, std::size_t size) {
    static_cast<Message*>(parser->data)->body.append(at, size);
    return 0;
  };
  settings.on_headers_complete = [](http_parser* parser) {
    static_cast<Message*>(parser->data)->keep_alive = http_should_keep_alive(parser) != 0;
    return 0;
  };
  settings.on_message_complete = [](http_parser* parser) {
    http_parser_pause(parser, 1);
    return 0;
  };
  Message message;
  http_parser parser{};
  http_parser_init(&parser, HTTP_REQUEST);
  parser.data = &message;
  message.bytes = http_parser_execute(&parser, &settings, text.data(), text.size());
  error = HTTP_PARSER_ERRNO(&parser);
  return error == HPE_PAUSED ? std::optional(message) : std::nullopt;
}

std::string random_request(std::mt19937& random) {
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  const auto content = [&] {
    std::string bytes(1 + random() % 40, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  const bool old = random() % 4 == 0;
  std::string text = pick({"", "\r\n"}) + pick({"GET ", "POST ", "HEAD ", "DELETE "});
  text += pick({"/", "/json", "/a/b?c=d&e=%20", "http://h:1/x"}) + (old ? " HTTP/1.0\r\n" : " HTTP/1.1\r\n");
  text += pick({"Host: h\r\n", "hOST:\t[::1]:80 \r\n"});
  text += pick({"", "X-Empty:\r\n", "Cookie: a=\"b\"; c=\xc3\xa9\r\n", "Content-Lengthy: 5\r\n"});
  text += pick({"", "Connection: close\r\n", "connection: Keep-Alive\r\n", "Connection: te, CLOSE\r\n"});
  if (random() % 3 == 0) return text + "\r\n";
  if (old || random() % 2 == 0) {
    const std::string body = content();
    return text + fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
  }
  text += "Transfer-Encoding: Chunked\r\n\r\n";
  for (unsigned chunks = random() % 4; chunks > 0; --chunks) {
    const std::string chunk = content();
    text += fmt::format("{:x}{}\r\n{}\r\n", chunk.size(), pick({"", ";a=b"}), chunk);
  }
  return text + "0\r\n" + pick({"", "Sum: 1\r\n"}) + "\r\n";
}

TEST(RequestParser, AgreesWithLibHttpParserOnValidRequestsHoweverTheyArrive) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string request = random_request(random);
    http_errno error{};
    const std::optional<Message> expected = read_reference(request + "GET /next", error);
    ASSERT_TRUE(expected) << request;
    ASSERT_EQ(read_ours(request + "GET /next", 1 + random() % 9), expected) << request;
    RequestHead head;
    parse_request(request, head);
    ASSERT_EQ(parse_request(request.substr(0, random() % head.bytes), head), Parse::kPartial) << request;
  }
}

// It takes a tab after a value for part of it, and any name that starts with Transfer-Encoding for that
// field.
bool misleads_reference(std::string_view request) {
  const auto has = [&](std::string_view part) { return request.find(part) != std::string_view::npos; };
  return has("\t\r\n") || (has("Transfer-Encoding") && !has("Transfer-Encoding:"));
}

// Ours may refuse more. It leaves methods and targets to the routes, so there it may accept more.
TEST(RequestParser, NeverEndsADamagedRequestWhereLibHttpParserWouldNot) {
  std::mt19937 random(2);
  int accepted = 0, refused = 0;
  for (int round = 0; round < 30'000; ++round) {
    std::string request = random_request(random);
    const std::string noise("\r\n\t :;,0159aF-\0\x7f\xff", 17);
    const std::size_t place = random() % request.size(), removed = random() % 2, added = random() % 2;
    request.replace(place, removed, added, noise[random() % noise.size()]);
    const std::optional<Message> ours = read_ours(request, request.size());
    ++(ours ? accepted : refused);
    http_errno error{};
    const std::optional<Message> theirs = read_reference(request, error);
    if (!ours || error == HPE_INVALID_METHOD || error == HPE_INVALID_URL || misleads_reference(request))
      continue;
    ASSERT_TRUE(theirs) << http_errno_name(error) << ": " << testing::PrintToString(request);
    ASSERT_EQ(ours->bytes, theirs->bytes) << testing::PrintToString(request);
    ASSERT_EQ(ours->body, theirs->body) << testing::PrintToString(request);
  }
  EXPECT_GT(accepted, 5000);
  EXPECT_GT(refused, 5000);
}

TEST(ResponseParser, FindsHowEachBodyEnds) {
  const auto framing = [](std::string_view text) {
    ResponseHead head;
    EXPECT_EQ(parse_response(text, head), Parse::kComplete) << text;
    return std::tuple(head.body.kind, head.body.length, head.keep_alive);
  };
  EXPECT_EQ(framing("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n"), std::tuple(Framing::kLength, 7, true));
  EXPECT_EQ(framing("HTTP/1.1 304\r\nContent-Length: 7\r\n\r\n"), std::tuple(Framing::kLength, 0, true));
  EXPECT_EQ(framing("HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n"),
            std::tuple(Framing::kChunked, 0, true));
  EXPECT_EQ(framing("HTTP/1.1 200 OK\r\n\r\n"), std::tuple(Framing::kUntilClose, 0, false));
}

TEST(ResponseWriter, DatesAreInTheFixedForm) {
  EXPECT_EQ(format_date(86400), "Fri, 02 Jan 1970 00:00:00 GMT");
}

TEST(JsonWriter, NestsAndEscapes) {
  std::string text;
  JsonWriter(text).open("a").text("b", "{\"\n").close().list("c", {1, 2}).number("d", 0.5).close();
  EXPECT_EQ(text, R"({"a":{"b":"{\u0022\u000a"},"c":[1,2],"d":0.5})");
}

}  // namespace
}  // namespace flamewright::http
