#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "target-server/reactor/session.hpp"
#include "target-server/system/descriptor.hpp"
#include "target-server/system/process.hpp"

namespace flamewright::target {

// The buffers between a socket and its session. A loop moves the bytes; this decides what should move.
class Connection {
 public:
  Connection(Token name, Descriptor stream, std::unique_ptr<Session> session, Clock::time_point now);

  void received(std::string_view bytes, Clock::time_point now);
  void received_end() { peer_done_ = true; }
  // The bytes to send next. They stay in place until sent() has covered them.
  std::string_view unsent();
  void sent(std::size_t bytes, Clock::time_point now);
  void resume(Clock::time_point now);
  void check_time(Clock::time_point now, Clock::duration timeout);
  // Gives up on the connection at once.
  void abandon(int error);

  bool wants_input() const { return !abandoned_ && !peer_done_ && input_.size() < kInputHighWater; }
  bool idle() const {
    return flow_ == Flow::kInput && input_.empty() && flushed() && !session_->mid_message();
  }
  // Moves a closing connection on. Returns true once the socket should be closed.
  bool settle(Clock::time_point now);
  void tell_session_closed() { session_->closed(error_); }

  const Token token;
  const Descriptor socket;
  unsigned pending = 0;  // the loop's note of what it has asked of the kernel

 private:
  bool flushed() const { return output_.empty() && sent_ == sending_.size(); }
  void offer(std::string_view& input, Clock::time_point now);
  void offer_backlog(Clock::time_point now);

  std::unique_ptr<Session> session_;
  std::string input_, output_, sending_;
  std::size_t sent_ = 0;
  Clock::time_point last_progress_;
  Flow flow_ = Flow::kInput;
  int error_ = 0;
  bool peer_done_ = false, lingering_ = false, abandoned_ = false;
};

}  // namespace flamewright::target
