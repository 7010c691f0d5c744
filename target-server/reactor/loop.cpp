#include "target-server/reactor/loop.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

namespace flamewright::target {
namespace {

constexpr timespec kTickPeriod{0, 250'000'000};

Descriptor make_timer() {
  return Descriptor(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "make a timer"));
}

// Timers and event descriptors alike stay readable until their count is read.
void acknowledge(const Descriptor& source) {
  eventfd_t count = 0;
  eventfd_read(source.number(), &count);
}

}  // namespace

Loop::Loop(const LoopOptions& options)
    : options_(options),
      mail_signal_(checked(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "make an event descriptor")),
      tick_(make_timer()),
      alarm_(make_timer()) {}

void Loop::listen(Descriptor listener, SessionMaker make_session) {
  listeners_.push_back({std::move(listener), std::move(make_session)});
}

Token Loop::adopt(Descriptor socket, const SessionMaker& make_session) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const Token token{free_slots_.back(), ++generation_};
  free_slots_.pop_back();
  slots_[token.slot] = std::make_unique<Connection>(token, std::move(socket), make_session(token), now_);
  drive(*slots_[token.slot]);
  return token;
}

Connection* Loop::find(Token token) const {
  Connection* connection = slots_[token.slot].get();
  return connection != nullptr && connection->token.generation == token.generation ? connection : nullptr;
}

bool Loop::should_close(Connection& connection) {
  if (stop_deadline_ && (connection.idle() || now_ >= *stop_deadline_)) connection.abandon(ECANCELED);
  return connection.settle(now_);
}

void Loop::release(Connection& connection) {
  const std::uint32_t slot = connection.token.slot;
  connection.tell_session_closed();
  slots_[slot].reset();
  free_slots_.push_back(slot);
}

void Loop::resume(Token token) {
  if (Connection* connection = find(token)) {
    connection->resume(now_);
    drive(*connection);
  }
}

void Loop::post_resume(Token token) {
  std::unique_lock lock(mail_mutex_);
  mail_.push_back(token);
  const bool first = mail_.size() == 1;
  lock.unlock();
  if (first) eventfd_write(mail_signal_.number(), 1);
}

void Loop::stop() {
  stop_asked_ = true;
  eventfd_write(mail_signal_.number(), 1);
}

void Loop::set_alarm(Clock::time_point when) {
  if (when >= alarm_time_) return;
  alarm_time_ = when;
  const std::int64_t nanoseconds = std::chrono::nanoseconds(when.time_since_epoch()).count();
  const itimerspec setting{.it_value = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000}};
  checked(timerfd_settime(alarm_.number(), TFD_TIMER_ABSTIME, &setting, nullptr), "set a timer");
}

void Loop::set_accepting(bool on) {
  for (std::uint32_t index = 0; index < listeners_.size(); ++index) {
    if (std::exchange(listeners_[index].accepting, on) != on) watch_listener(index, on);
  }
}

bool Loop::survive_accept_error(std::uint32_t index, int error) {
  if (error != EMFILE && error != ENFILE && error != ENOBUFS && error != ENOMEM) return true;
  // Trying again at once would spin. Clients wait in the kernel's queue until the next tick.
  ++accept_failures_;
  listeners_[index].accepting = false;
  return false;
}

void Loop::read_mail() {
  acknowledge(mail_signal_);
  {
    const std::lock_guard lock(mail_mutex_);
    opened_mail_.swap(mail_);
  }
  for (const Token token : opened_mail_) resume(token);
  opened_mail_.clear();
  if (stop_asked_ && !stop_deadline_) {
    stop_deadline_ = now_ + options_.grace;
    sweep();
    // Unlike close(), this frees the port at once even while io_uring still holds the socket.
    for (const Listener& listener : listeners_) shutdown(listener.socket.number(), SHUT_RDWR);
  }
}

void Loop::sweep() {
  set_accepting(!stop_deadline_);
  for (const auto& connection : slots_) {
    if (!connection) continue;
    connection->check_time(now_, options_.timeout);
    drive(*connection);
  }
}

void Loop::handle_timer_or_mail(Source source) {
  if (source == Source::kMail) {
    read_mail();
  } else if (source == Source::kTick) {
    acknowledge(tick_);
    sweep();
  } else if (source == Source::kAlarm) {
    acknowledge(alarm_);
    alarm_time_ = Clock::time_point::max();
    if (!stop_deadline_) alarm_action_();
  }
}

void Loop::run() {
  prepare();
  // A timer, so that each wait need not set and cancel a timeout of its own.
  const itimerspec ticking{kTickPeriod, kTickPeriod};
  checked(timerfd_settime(tick_.number(), 0, &ticking, nullptr), "set a timer");
  watch_readable(mail_signal_.number(), tag_of(Source::kMail));
  watch_readable(tick_.number(), tag_of(Source::kTick));
  watch_readable(alarm_.number(), tag_of(Source::kAlarm));
  set_accepting(true);
  while (!stop_deadline_ || free_slots_.size() < slots_.size()) turn();
}

}  // namespace flamewright::target
