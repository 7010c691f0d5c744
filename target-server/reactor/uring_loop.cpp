#include <poll.h>

#include "target-server/reactor/loop.hpp"
#include "target-server/reactor/ring.hpp"

namespace flamewright::target {
namespace {

// Bits of Connection::pending.
constexpr unsigned kReceiving = 1, kSending = 2, kCancellingReceive = 4, kCancellingSend = 8;

// One standing receive for each connection, and one system call for all the sends and receives of a turn.
class UringLoop final : public Loop {
 public:
  explicit UringLoop(const LoopOptions& options) : Loop(options) {
    if (options.busy_poll_us > 0 && ring_.set_busy_poll(options.busy_poll_us)) {
      busy_poll_us_ = options.busy_poll_us;
    }
  }

 private:
  void prepare() override { ring_.claim(); }

  void watch_readable(int descriptor, std::uint64_t tag) override {
    io_uring_sqe* request = ring_.next_request();
    io_uring_prep_poll_add(request, descriptor, POLLIN);
    request->user_data = tag_of(source_of(tag), {.generation = static_cast<std::uint32_t>(descriptor)});
  }

  void cancel(std::uint64_t tag) {
    io_uring_sqe* request = ring_.next_request();
    io_uring_prep_cancel64(request, tag, 0);
    request->user_data = tag_of(Source::kIgnored);
  }

  void watch_listener(std::uint32_t index, bool on) override {
    const std::uint64_t tag = tag_of(Source::kListener, {index});
    if (!on) return cancel(tag);
    io_uring_sqe* request = ring_.next_request();
    io_uring_prep_multishot_accept(request, listeners_[index].socket.number(), nullptr, nullptr,
                                   SOCK_CLOEXEC);
    request->user_data = tag;
  }

  void start_receiving(Connection& connection) {
    io_uring_sqe* request = ring_.next_request();
    io_uring_prep_recv_multishot(request, connection.socket.number(), nullptr, 0, 0);
    request->flags |= IOSQE_BUFFER_SELECT;
    request->buf_group = Ring::kBufferGroup;
    request->user_data = tag_of(Source::kConnection, connection.token);
    connection.pending |= kReceiving;
  }

  void start_sending(Connection& connection) {
    const std::string_view bytes = connection.unsent();
    if (bytes.empty()) return;
    io_uring_sqe* request = ring_.next_request();
    io_uring_prep_send(request, connection.socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    request->user_data = tag_of(Source::kSend, connection.token);
    connection.pending |= kSending;
  }

  void cancel_once(Connection& connection, Source source, unsigned running, unsigned cancelling) {
    if ((connection.pending & (running | cancelling)) != running) return;
    cancel(tag_of(source, connection.token));
    connection.pending |= cancelling;
  }

  void drive(Connection& connection) override {
    if (should_close(connection)) {
      // The kernel may still be reading the connection's buffer.
      if (connection.pending == 0) return release(connection);
      cancel_once(connection, Source::kSend, kSending, kCancellingSend);
    } else if ((connection.pending & kSending) == 0) {
      start_sending(connection);
    }
    if (!connection.wants_input()) {
      cancel_once(connection, Source::kConnection, kReceiving, kCancellingReceive);
    } else if ((connection.pending & kReceiving) == 0) {
      start_receiving(connection);
    }
  }

  void finish_receive(Connection& connection, int result, unsigned flags) {
    if ((flags & IORING_CQE_F_MORE) == 0) connection.pending &= ~(kReceiving | kCancellingReceive);
    if ((flags & IORING_CQE_F_BUFFER) != 0) {
      const unsigned id = flags >> IORING_CQE_BUFFER_SHIFT;
      if (result > 0) connection.received(ring_.buffer(id, result), now_);
      ring_.give_back(id);
    }
    if (result == 0) connection.received_end();
    if (result < 0 && result != -ENOBUFS && result != -ECANCELED) connection.abandon(-result);
    drive(connection);
  }

  void finish_send(Connection& connection, int result) {
    connection.pending &= ~(kSending | kCancellingSend);
    if (result >= 0) {
      connection.sent(result, now_);
    } else {
      connection.abandon(-result);
    }
    drive(connection);
  }

  void finish_accept(std::uint32_t index, int result, unsigned flags) {
    if (result >= 0) adopt(Descriptor(result), listeners_[index].make_session);
    if ((flags & IORING_CQE_F_MORE) != 0 || !listeners_[index].accepting) return;
    if (result >= 0 || survive_accept_error(index, -result)) watch_listener(index, true);
  }

  void turn() override {
    ring_.wait();
    note_time();
    std::uint64_t tag = 0;
    int result = 0;
    unsigned flags = 0;
    while (ring_.pop(tag, result, flags)) {
      const Source source = source_of(tag);
      const Token token = token_of(tag);
      if (source == Source::kConnection) {
        finish_receive(*find(token), result, flags);
      } else if (source == Source::kSend) {
        finish_send(*find(token), result);
      } else if (source == Source::kListener) {
        finish_accept(token.slot, result, flags);
      } else if (source != Source::kIgnored) {
        handle_timer_or_mail(source);
        watch_readable(static_cast<int>(token.generation), tag);
      }
    }
  }

  Ring ring_;
};

}  // namespace

std::unique_ptr<Loop> make_uring_loop(const LoopOptions& options) {
  return std::make_unique<UringLoop>(options);
}

}  // namespace flamewright::target
