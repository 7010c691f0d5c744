#include "target-server/load/driver.hpp"

#include <algorithm>
#include <ctime>

#include "target-server/http/body.hpp"
#include "target-server/http/head.hpp"

namespace flamewright::target {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr auto kReconnectPause = std::chrono::milliseconds(50);
constexpr int kConnectsPerTurn = 128;

double thread_cpu_seconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

}  // namespace

// One connection: sends what the driver has due, and matches responses to requests.
class Driver::Client final : public Session {
 public:
  Client(Driver& driver, Token token) : driver_(driver), token_(token) {}

  Flow receive(std::string_view& input, std::string& output) override {
    const Clock::time_point now = Clock::now();
    while (!input.empty()) {
      const http::Parse result = read_response(input);
      if (result == http::Parse::kPartial) break;
      if (result == http::Parse::kMalformed) return give_up(driver_.tally_.malformed);
      if (head_.status < 200) continue;
      finish_response(now);
      if (!head_.keep_alive) return leave();
    }
    return send_due(now, output);
  }

  Flow resume(std::string& output) override {
    listed_ = false;
    return send_due(Clock::now(), output);
  }

  Flow time_out(std::string_view /*input*/, std::string& /*output*/) override {
    return unanswered_.empty() ? Flow::kInput : give_up(driver_.tally_.timeouts);
  }

  bool mid_message() const override { return false; }

  void closed(int error) override {
    const bool overdue = error == ECANCELED && driver_.past_last_call_ && !unanswered_.empty();
    if (left_ || (error == ECANCELED && !overdue)) return;
    if (in_body_ && head_.body.kind == http::Framing::kUntilClose && error == 0)
      finish_response(Clock::now());
    Tally& tally = driver_.tally_;
    if (error == ETIMEDOUT || overdue) {
      give_up(tally.timeouts);
    } else if (error == ECONNREFUSED || error == EHOSTUNREACH || error == ENETUNREACH) {
      give_up(tally.connect_errors);
    } else if (unanswered_.empty()) {
      leave();
    } else {
      give_up(tally.socket_errors);
    }
  }

 private:
  http::Parse read_response(std::string_view& input) {
    if (unanswered_.empty()) return http::Parse::kMalformed;
    if (!in_body_) {
      const http::Parse result = http::parse_response(input, head_);
      if (result == http::Parse::kPartial && input.size() >= kInputHighWater) return http::Parse::kMalformed;
      if (result != http::Parse::kComplete) return result;
      input.remove_prefix(head_.bytes);
      body_ = http::BodyReader(driver_.settings_.method == "HEAD" ? http::Framing{} : head_.body);
    }
    const http::Parse result = body_.read(input, nullptr);
    in_body_ = result == http::Parse::kPartial;
    return result;
  }

  void finish_response(Clock::time_point now) {
    driver_.note_response(unanswered_.front(), now, head_.status);
    unanswered_.pop_front();
    served_ = true;
  }

  Flow send_due(Clock::time_point now, std::string& output) {
    while (std::ssize(unanswered_) < driver_.settings_.pipeline) {
      const std::optional<Clock::time_point> due = driver_.take_request(now);
      if (!due) {
        if (!std::exchange(listed_, true)) driver_.with_room_.push_back(token_);
        break;
      }
      unanswered_.push_back(*due);
      output += driver_.destination_.request;
    }
    return Flow::kInput;
  }

  Flow give_up(std::uint64_t& errors) {
    errors += std::max<std::size_t>(unanswered_.size(), 1);
    return leave();
  }

  Flow leave() {
    left_ = true;
    for (const Clock::time_point due : unanswered_) driver_.note_waited(due, Clock::now());
    driver_.replace_connection(!served_);
    return Flow::kClose;
  }

  Driver& driver_;
  const Token token_;
  std::deque<Clock::time_point> unanswered_;
  http::ResponseHead head_;
  http::BodyReader body_;
  bool in_body_ = false, listed_ = false, served_ = false, left_ = false;
};

Driver::Driver(const LoadSettings& settings, const Destination& destination, std::unique_ptr<Loop> loop,
               std::int64_t thread_index)
    : settings_(settings),
      destination_(destination),
      loop_(std::move(loop)),
      thread_index_(thread_index),
      missing_connections_((settings.connections + thread_index) / settings.threads) {}

Clock::time_point Driver::due_time(std::uint64_t request) const {
  const Seconds offset(static_cast<double>(request * settings_.threads + thread_index_) / settings_.rate);
  return start_ + std::chrono::duration_cast<Clock::duration>(offset);
}

std::optional<Clock::time_point> Driver::take_request(Clock::time_point now) {
  if (now >= end_) return std::nullopt;
  const Clock::time_point due = settings_.rate > 0 ? due_time(taken_) : now;
  if (due > now) {
    loop_->set_alarm(due);
    return std::nullopt;
  }
  ++taken_;
  ++in_flight_;
  return due;
}

void Driver::note_response(Clock::time_point due, Clock::time_point now, int status) {
  ++tally_.total_requests;
  if (status >= 400) ++tally_.bad_statuses;
  if (now >= measure_from_ && now < end_) ++tally_.requests;
  note_waited(due, now);
}

// A request that failed has still waited this long, and leaving it out would flatter the server.
void Driver::note_waited(Clock::time_point due, Clock::time_point now) {
  if (now >= measure_from_) tally_.latency.record(std::chrono::nanoseconds(now - due).count());
  if (--in_flight_ == 0 && now >= end_) loop_->stop();
}

void Driver::replace_connection(bool after_a_pause) {
  ++missing_connections_;
  const Clock::time_point now = Clock::now();
  if (after_a_pause) connect_after_ = now + kReconnectPause;
  loop_->set_alarm(std::max(now, connect_after_));
}

void Driver::open_connections(Clock::time_point now) {
  const Address& address = destination_.address;
  for (int count = 0; count < kConnectsPerTurn && missing_connections_ > 0 && now >= connect_after_;
       ++count) {
    --missing_connections_;
    Descriptor socket = open_stream(address);
    if (socket.valid() &&
        (connect(socket.number(), address.raw(), address.size) == 0 || errno == EINPROGRESS)) {
      loop_->resume(loop_->adopt(std::move(socket),
                                 [this](Token token) { return std::make_unique<Client>(*this, token); }));
    } else {
      ++tally_.connect_errors;
      replace_connection(true);
    }
  }
  if (missing_connections_ > 0) loop_->set_alarm(std::max(now, connect_after_));
}

void Driver::attend() {
  const Clock::time_point now = Clock::now();
  if (now >= end_) {
    const Clock::time_point last_call = end_ + settings_.timeout;
    if (in_flight_ > 0 && now < last_call) return loop_->set_alarm(last_call);
    past_last_call_ = true;
    return loop_->stop();
  }
  loop_->set_alarm(end_);
  open_connections(now);
  if (settings_.rate == 0) return;
  while (!with_room_.empty() && due_time(taken_) <= now && Clock::now() < end_) {
    const Token token = with_room_.front();
    with_room_.pop_front();
    loop_->resume(token);
  }
  if (!with_room_.empty()) loop_->set_alarm(due_time(taken_));
}

void Driver::run(Clock::time_point start) {
  start_ = start;
  measure_from_ = start + settings_.warm_up;
  end_ = measure_from_ + settings_.duration;
  loop_->on_alarm([this] { attend(); });
  loop_->set_alarm(start);
  loop_->run();

  const Clock::time_point now = Clock::now();
  const Clock::time_point ended = std::min(now, end_);
  for (; settings_.rate > 0 && due_time(taken_) < ended; ++taken_, ++tally_.unsent) {
    tally_.latency.record(std::chrono::nanoseconds(ended - due_time(taken_)).count());
  }
  tally_.seconds = std::max(Seconds(ended - measure_from_).count(), 0.0);
  tally_.cpu_seconds = thread_cpu_seconds();
  tally_.busiest_thread = tally_.cpu_seconds / Seconds(now - start).count();
}

}  // namespace flamewright::target
