#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>

#include "analyzer/measure/shell_command.hpp"

namespace flamewright {

// What a benchmark harness measured of its loop. Times are nanoseconds, for all iterations together.
struct LoopTiming {
  std::int64_t iterations = 0;
  std::optional<double> elapsed;  // at least one of the two is given
  std::optional<double> cpu_time;
};

struct LoopRequest {
  std::chrono::duration<double> length{};
  bool in_turns = false;  // its elapsed time will include the other side's turns
};

// One benchmark of a harness, which chooses the number of iterations and times them itself.
struct TimedLoop {
  std::function<ShellCommand(std::size_t side, const LoopRequest& request)> prepare;
  // After that command has ended. Throws Error.
  std::function<LoopTiming(std::size_t side, const LoopRequest& request)> read;
  // What the harness printed, for the message when it fails.
  std::function<std::string(std::size_t side)> output;
  // Whether a frame is the harness's own caller of the loop.
  bool (*runs_loop)(std::string_view function, std::string_view file) = nullptr;
};

}  // namespace flamewright
