#include "target-server/http/body.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

namespace flamewright::http {
namespace {

constexpr std::size_t kLongestChunkLine = 4096;

bool has_control_character(std::string_view line) {
  return std::ranges::any_of(line, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
}

}  // namespace

BodyReader::BodyReader(Framing framing)
    : chunked_(framing.kind == Framing::kChunked),
      state_(chunked_ ? State::kChunkSize : State::kContent),
      remaining_(framing.kind == Framing::kUntilClose ? std::numeric_limits<std::uint64_t>::max()
                                                      : framing.length) {}

bool BodyReader::accept_line(std::string_view line) {
  if (!line.ends_with('\r')) return false;
  line.remove_suffix(1);
  if (has_control_character(line)) return false;
  if (state_ == State::kChunkEnd) {
    state_ = State::kChunkSize;
    return line.empty();
  }
  if (state_ == State::kTrailer) {
    if (line.empty()) state_ = State::kDone;
    return line.empty() || is_field(line);
  }
  const auto [rest, error] = std::from_chars(line.begin(), line.end(), remaining_, 16);
  state_ = remaining_ == 0 ? State::kTrailer : State::kContent;
  return error == std::errc() && (rest == line.end() || *rest == ';');
}

Parse BodyReader::read(std::string_view& input, std::string* kept) {
  while (state_ != State::kDone) {
    std::size_t taken = 0;
    if (state_ == State::kContent) {
      taken = std::min<std::uint64_t>(remaining_, input.size());
      if (taken == 0 && remaining_ > 0) return Parse::kPartial;
      if (kept != nullptr) kept->append(input.substr(0, taken));
      remaining_ -= taken;
      if (remaining_ == 0) state_ = chunked_ ? State::kChunkEnd : State::kDone;
    } else {
      const std::size_t end = input.substr(0, kLongestChunkLine).find('\n');
      if (end == std::string_view::npos) {
        return input.size() < kLongestChunkLine ? Parse::kPartial : Parse::kMalformed;
      }
      if (!accept_line(input.substr(0, end))) return Parse::kMalformed;
      taken = end + 1;
    }
    input.remove_prefix(taken);
    bytes_read_ += taken;
  }
  return Parse::kComplete;
}

}  // namespace flamewright::http
