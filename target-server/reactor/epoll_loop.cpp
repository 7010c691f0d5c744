#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <span>

#include "target-server/reactor/loop.hpp"

namespace flamewright::target {
namespace {

// The kernel's epoll_params, from Linux 6.9, which Debian 12's headers predate.
struct EpollBusyPoll {
  std::uint32_t microseconds;
  std::uint16_t budget;
  std::uint8_t prefer, padding;
};
constexpr unsigned long kSetEpollBusyPoll = _IOW(0x8A, 0x01, EpollBusyPoll);

constexpr int kAcceptsPerTurn = 64;

class EpollLoop final : public Loop {
 public:
  explicit EpollLoop(const LoopOptions& options)
      : Loop(options), epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "make an epoll instance")) {
    const EpollBusyPoll polling{.microseconds = options.busy_poll_us};
    if (options.busy_poll_us > 0 && ioctl(epoll_.number(), kSetEpollBusyPoll, &polling) == 0) {
      busy_poll_us_ = options.busy_poll_us;
    }
  }

 private:
  int control(int operation, int descriptor, unsigned events, std::uint64_t tag) {
    epoll_event event{.events = events, .data = {.u64 = tag}};
    return epoll_ctl(epoll_.number(), operation, descriptor, &event);
  }

  void watch_readable(int descriptor, std::uint64_t tag) override {
    checked(control(EPOLL_CTL_ADD, descriptor, EPOLLIN, tag), "watch a descriptor");
  }

  void watch_listener(std::uint32_t index, bool on) override {
    checked(control(on ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, listeners_[index].socket.number(), EPOLLIN,
                    tag_of(Source::kListener, {index})),
            "watch a listening socket");
  }

  void accept_from(std::uint32_t index) {
    const Listener& listener = listeners_[index];
    for (int count = 0; count < kAcceptsPerTurn && listener.accepting; ++count) {
      const int accepted = accept4(listener.socket.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (accepted < 0) {
        if (!survive_accept_error(index, errno)) watch_listener(index, false);
        return;
      }
      adopt(Descriptor(accepted), listener.make_session);
    }
  }

  // One read for each event: epoll reports the socket again if more is there.
  void read_from(Connection& connection) {
    const int socket = connection.socket.number();
    const ssize_t got = options_.read_write ? read(socket, buffer_.data(), buffer_.size())
                                            : recv(socket, buffer_.data(), buffer_.size(), 0);
    if (got > 0) {
      connection.received({buffer_.data(), static_cast<std::size_t>(got)}, now_);
    } else if (got == 0) {
      connection.received_end();
    } else if (errno != EAGAIN && errno != EINTR) {
      connection.abandon(errno);
    }
  }

  // Returns false when the socket is full.
  bool flush(Connection& connection) {
    const int socket = connection.socket.number();
    for (std::string_view bytes = connection.unsent(); !bytes.empty(); bytes = connection.unsent()) {
      const ssize_t put = options_.read_write ? write(socket, bytes.data(), bytes.size())
                                              : send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (put >= 0) {
        connection.sent(put, now_);
      } else if (errno == EAGAIN) {
        return false;
      } else if (errno != EINTR) {
        connection.abandon(errno);
      }
    }
    return true;
  }

  void drive(Connection& connection) override {
    const bool flushed = flush(connection);
    if (should_close(connection)) return release(connection);
    // EPOLLERR is always reported anyway; naming it keeps `pending` from 0, which means not yet added.
    unsigned events = EPOLLERR;
    if (connection.wants_input()) events |= EPOLLIN;
    if (!flushed) events |= EPOLLOUT;
    if (events == connection.pending) return;
    const int operation = std::exchange(connection.pending, events) == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    const std::uint64_t tag = tag_of(Source::kConnection, connection.token);
    if (control(operation, connection.socket.number(), events, tag) != 0) {
      connection.abandon(errno);
      release(connection);
    }
  }

  void handle(Connection& connection, unsigned events) {
    const bool broken = (events & (EPOLLERR | EPOLLHUP)) != 0;
    if (connection.wants_input()) {
      if (broken || (events & EPOLLIN) != 0) read_from(connection);
    } else if (broken) {
      connection.abandon(ECONNRESET);
    }
    drive(connection);
  }

  void turn() override {
    const int count = epoll_wait(epoll_.number(), events_.data(), static_cast<int>(events_.size()), -1);
    if (count < 0 && errno == EINTR) return;
    const std::span ready(events_.data(), checked(count, "wait for events"));
    note_time();
    for (const epoll_event& event : ready) {
      const std::uint64_t tag = event.data.u64;
      if (source_of(tag) == Source::kConnection) {
        if (Connection* connection = find(token_of(tag))) handle(*connection, event.events);
      } else if (source_of(tag) == Source::kListener) {
        accept_from(token_of(tag).slot);
      } else {
        handle_timer_or_mail(source_of(tag));
      }
    }
  }

  Descriptor epoll_;
  std::array<epoll_event, 256> events_{};
  std::array<char, 65536> buffer_{};
};

}  // namespace

std::unique_ptr<Loop> make_epoll_loop(const LoopOptions& options) {
  return std::make_unique<EpollLoop>(options);
}

}  // namespace flamewright::target
