#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "target-server/reactor/connection.hpp"

namespace flamewright::target {

struct LoopOptions {
  bool read_write = false;  // epoll only: read() and write() in place of recv() and send()
  unsigned busy_poll_us = 0;
  Clock::duration timeout = std::chrono::seconds(60);
  Clock::duration grace = {};  // how long work in hand may go on after stop()
};

// One thread's sockets and timers. Only post_resume(), stop() and the const members suit other threads.
class Loop {
 public:
  using SessionMaker = std::function<std::unique_ptr<Session>(Token)>;

  virtual ~Loop() = default;

  // Before run() only.
  void listen(Descriptor listener, SessionMaker make_session);
  // Takes on a socket, which may still be connecting. Not from inside a Session.
  Token adopt(Descriptor socket, const SessionMaker& make_session);
  // Calls the session's resume(). Not from inside a Session.
  void resume(Token token);
  void post_resume(Token token);

  void on_alarm(std::function<void()> action) { alarm_action_ = std::move(action); }
  // Of several alarms, only the earliest rings.
  void set_alarm(Clock::time_point when);

  // Returns after stop(), when every connection has closed.
  void run();
  void stop();

  // What the kernel accepted of LoopOptions::busy_poll_us.
  unsigned busy_poll_us() const { return busy_poll_us_; }
  std::uint64_t accept_failures() const { return accept_failures_; }

 protected:
  // What the kernel reports on.
  enum class Source : std::uint8_t { kConnection, kSend, kListener, kMail, kTick, kAlarm, kIgnored };
  struct Listener {
    Descriptor socket;
    SessionMaker make_session;
    bool accepting = false;
  };

  explicit Loop(const LoopOptions& options);

  // Runs on the loop's thread before anything else.
  virtual void prepare() {}
  virtual void watch_readable(int descriptor, std::uint64_t tag) = 0;
  virtual void watch_listener(std::uint32_t index, bool on) = 0;
  // Makes the kernel do what the connection now wants, or releases it.
  virtual void drive(Connection& connection) = 0;
  // Waits for events and handles them. Calls note_time() on waking.
  virtual void turn() = 0;

  // An event's 64 bits: source, slot and generation.
  static std::uint64_t tag_of(Source source, Token token = {}) {
    return std::uint64_t(source) << 56 | std::uint64_t{token.slot} << 32 | token.generation;
  }
  static Source source_of(std::uint64_t tag) { return static_cast<Source>(tag >> 56); }
  static Token token_of(std::uint64_t tag) {
    return {static_cast<std::uint32_t>(tag >> 32 & 0xffffff), static_cast<std::uint32_t>(tag)};
  }

  Connection* find(Token token) const;
  bool should_close(Connection& connection);
  void release(Connection& connection);
  // Returns whether to go on accepting, after accept() failed with `error`.
  bool survive_accept_error(std::uint32_t index, int error);
  void handle_timer_or_mail(Source source);
  void note_time() { now_ = Clock::now(); }

  const LoopOptions options_;
  std::vector<Listener> listeners_;
  Clock::time_point now_ = Clock::now();
  unsigned busy_poll_us_ = 0;

 private:
  void set_accepting(bool on);
  void read_mail();
  void sweep();

  std::vector<std::unique_ptr<Connection>> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::uint32_t generation_ = 0;
  Descriptor mail_signal_, tick_, alarm_;
  std::function<void()> alarm_action_;
  Clock::time_point alarm_time_ = Clock::time_point::max();
  std::optional<Clock::time_point> stop_deadline_;
  std::mutex mail_mutex_;
  std::vector<Token> mail_, opened_mail_;
  std::atomic<bool> stop_asked_ = false;
  std::atomic<std::uint64_t> accept_failures_ = 0;
};

std::unique_ptr<Loop> make_epoll_loop(const LoopOptions& options);
// Throws std::runtime_error where io_uring is forbidden, or older than Linux 6.1's.
std::unique_ptr<Loop> make_uring_loop(const LoopOptions& options);

}  // namespace flamewright::target
