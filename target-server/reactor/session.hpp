#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace flamewright::target {

// Names a connection in its loop. Safe to use after the connection has gone.
struct Token {
  std::uint32_t slot = 0;
  std::uint32_t generation = 0;
};

// What a session needs next.
enum class Flow {
  kInput,   // more bytes
  kResume,  // a call of Loop::resume; until then it is given no input and can't time out
  kClose,   // its output sent, and the connection closed
};

// A session should stop taking input once this much output waits.
inline constexpr std::size_t kOutputHighWater = std::size_t{64} << 10;
// Nothing more is read while this much input waits, so a session must be able to act on less.
inline constexpr std::size_t kInputHighWater = std::size_t{128} << 10;

// The protocol spoken on one connection. It sees bytes, and nothing of how they travel.
class Session {
 public:
  virtual ~Session() = default;

  // Removes what it has dealt with from the front of `input`, and appends to `output`.
  virtual Flow receive(std::string_view& input, std::string& output) = 0;
  virtual Flow resume(std::string& output) = 0;
  // Nothing was consumed or sent for the loop's timeout. `input` is what waits.
  virtual Flow time_out(std::string_view input, std::string& output) = 0;
  // Whether a message is partly read. A loop that stops gives such a session time to finish.
  virtual bool mid_message() const = 0;
  // The last call. `error` is an errno value, or 0 after an orderly end.
  virtual void closed(int error) = 0;
};

}  // namespace flamewright::target
