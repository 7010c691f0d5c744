// Reads any bytes as a request and as a response. A body must read the same whole as byte by byte.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <tuple>

#include "target-server/http/body.hpp"
#include "target-server/http/head.hpp"

namespace {

using namespace flamewright::http;

std::tuple<Parse, std::string, std::size_t> read_in_steps(std::string_view text, Framing framing,
                                                          std::size_t step) {
  BodyReader reader(framing);
  std::string body;
  Parse result = Parse::kPartial;
  for (std::size_t arrived = 0; result == Parse::kPartial && arrived < text.size() + step; arrived += step) {
    std::string_view input = text.substr(0, arrived).substr(reader.bytes_read());
    result = reader.read(input, &body);
  }
  return {result, body, reader.bytes_read()};
}

template <class Kind>
void check_message(std::string_view text, Parse (*parse)(std::string_view, Kind&)) {
  Kind head, cut;
  if (parse(text, head) != Parse::kComplete) return;
  if (head.bytes > text.size() || parse(text.substr(0, head.bytes - 1), cut) != Parse::kPartial) std::abort();
  text.remove_prefix(head.bytes);
  if (read_in_steps(text, head.body, 1) != read_in_steps(text, head.body, text.size() + 1)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check_message(text, parse_request);
  check_message(text, parse_response);
  return 0;
}
