#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "target-server/load/settings.hpp"
#include "target-server/load/tally.hpp"
#include "target-server/reactor/loop.hpp"

namespace flamewright::target {

// One thread's share of the load: its connections, its timetable and its tally.
//
// At a fixed rate, request n falls due at a fixed time and its latency counts from then, however long it
// waits for a connection. A stalled server is thus charged for every request that it held up.
class Driver {
 public:
  Driver(const LoadSettings& settings, const Destination& destination, std::unique_ptr<Loop> loop,
         std::int64_t thread_index);

  // Sends until the end, then waits for what is still unanswered.
  void run(Clock::time_point start);
  // From any thread: ends the run early.
  void interrupt() { loop_->stop(); }
  const Tally& tally() const { return tally_; }

 private:
  class Client;

  Clock::time_point due_time(std::uint64_t request) const;
  // When the next request fell due, if there is one to send.
  std::optional<Clock::time_point> take_request(Clock::time_point now);
  void note_response(Clock::time_point due, Clock::time_point now, int status);
  void note_waited(Clock::time_point due, Clock::time_point now);
  void replace_connection(bool after_a_pause);
  void open_connections(Clock::time_point now);
  void attend();

  const LoadSettings& settings_;
  const Destination& destination_;
  const std::unique_ptr<Loop> loop_;
  const std::int64_t thread_index_;
  Clock::time_point start_, measure_from_, end_, connect_after_;
  std::int64_t missing_connections_;
  std::uint64_t taken_ = 0, in_flight_ = 0;
  bool past_last_call_ = false;  // what is still unanswered has then timed out
  std::deque<Token> with_room_;  // connections that could send now
  Tally tally_;
};

}  // namespace flamewright::target
