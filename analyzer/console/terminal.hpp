#pragma once

#include <chrono>
#include <string>

#include "analyzer/base/observer.hpp"

namespace flamewright {

// Prints warnings on standard error and, when that is a terminal, a progress line for work that takes a
// while.
class TerminalObserver final : public Observer {
 public:
  explicit TerminalObserver(std::string program);
  TerminalObserver(const TerminalObserver&) = delete;
  TerminalObserver& operator=(const TerminalObserver&) = delete;
  ~TerminalObserver() override;

  void warn(const Problem& problem) override { print("warning", problem); }
  void fail(const Problem& problem) { print("error", problem); }
  // Work that reports `done == total` takes its line away again.
  void progress(std::string_view activity, std::uint64_t done, std::uint64_t total) override;

 private:
  void print(std::string_view severity, const Problem& problem);
  void clear_progress();

  std::string program_;
  bool interactive_;
  bool progress_shown_ = false;
  std::chrono::steady_clock::time_point next_redraw_;
};

// The width of the terminal on `descriptor`, or 0 when it is not one.
std::size_t terminal_columns(int descriptor);

}  // namespace flamewright
