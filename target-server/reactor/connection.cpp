#include "target-server/reactor/connection.hpp"

#include <sys/socket.h>

namespace flamewright::target {
namespace {

constexpr auto kLingerTime = std::chrono::seconds(2);

// Empties a buffer, and gives back its memory if one large message made it grow.
void recycle(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > 4 * kInputHighWater) buffer.shrink_to_fit();
}

}  // namespace

Connection::Connection(Token name, Descriptor stream, std::unique_ptr<Session> session, Clock::time_point now)
    : token(name), socket(std::move(stream)), session_(std::move(session)), last_progress_(now) {}

void Connection::offer(std::string_view& input, Clock::time_point now) {
  if (flow_ != Flow::kInput || input.empty() || output_.size() >= kOutputHighWater) return;
  const std::size_t before = input.size();
  flow_ = session_->receive(input, output_);
  // Bytes that merely arrive are no progress, or a client could hold a connection by dribbling a header.
  if (input.size() != before) last_progress_ = now;
  if (flow_ == Flow::kClose) input = {};
}

void Connection::offer_backlog(Clock::time_point now) {
  if (input_.empty()) return;
  std::string_view rest = input_;
  offer(rest, now);
  if (rest.empty()) return recycle(input_);
  input_.erase(0, input_.size() - rest.size());
}

void Connection::received(std::string_view bytes, Clock::time_point now) {
  if (flow_ == Flow::kClose) return;
  if (input_.empty()) {
    offer(bytes, now);  // the usual case, with no copy
    if (!bytes.empty()) input_ = bytes;
  } else {
    input_ += bytes;
    offer_backlog(now);
  }
}

std::string_view Connection::unsent() {
  if (abandoned_) return {};
  if (sent_ == sending_.size()) {
    recycle(sending_);
    sending_.swap(output_);
    sent_ = 0;
  }
  return std::string_view(sending_).substr(sent_);
}

void Connection::sent(std::size_t bytes, Clock::time_point now) {
  sent_ += bytes;
  last_progress_ = now;
  offer_backlog(now);
}

void Connection::resume(Clock::time_point now) {
  if (flow_ == Flow::kClose) return;
  flow_ = session_->resume(output_);
  last_progress_ = now;
  offer_backlog(now);
}

void Connection::check_time(Clock::time_point now, Clock::duration timeout) {
  if (flow_ == Flow::kResume || now - last_progress_ < (lingering_ ? kLingerTime : timeout)) return;
  last_progress_ = now;
  if (lingering_ || !flushed()) return abandon(ETIMEDOUT);
  flow_ = session_->time_out(input_, output_);
  if (flow_ == Flow::kClose && flushed()) abandon(ETIMEDOUT);
}

void Connection::abandon(int error) {
  if (!abandoned_) error_ = error;
  abandoned_ = true;
  flow_ = Flow::kClose;
}

bool Connection::settle(Clock::time_point now) {
  if (abandoned_) return true;
  if (!flushed() || flow_ == Flow::kResume) return false;
  if (peer_done_) {
    abandon(0);
  } else if (flow_ == Flow::kClose && !lingering_) {
    // Closing with unread input would send a reset, which can overtake the last response.
    shutdown(socket.number(), SHUT_WR);
    input_.clear();
    lingering_ = true;
    last_progress_ = now;
  }
  return abandoned_;
}

}  // namespace flamewright::target
