#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "target-server/http/head.hpp"

namespace flamewright::http {

// Reads a body as it arrives, in pieces of any size.
class BodyReader {
 public:
  explicit BodyReader(Framing framing = {});

  // Takes the body's bytes off the front of `input`, appending its content to `kept` unless that is null.
  Parse read(std::string_view& input, std::string* kept);

  // How much has been taken so far, with the overhead of chunks.
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  enum class State { kContent, kChunkEnd, kChunkSize, kTrailer, kDone };

  bool accept_line(std::string_view line);

  bool chunked_;
  State state_;
  std::uint64_t remaining_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace flamewright::http
