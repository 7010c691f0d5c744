#include "collector/agent/log.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

// The variable is inherited, so it counts only when it names the stream that we do write to.
bool errors_go_to_journal() {
  const char* const journal = std::getenv("JOURNAL_STREAM");
  struct stat stream{};
  return journal != nullptr && ::fstat(STDERR_FILENO, &stream) == 0 &&
         fmt::format("{}:{}", stream.st_dev, stream.st_ino) == journal;
}

}  // namespace

Log::Log() : to_journal_(errors_go_to_journal()) {}

void Log::info(const std::string& text) { write(LOG_INFO, text); }

void Log::warn(const Problem& problem) {
  std::string text = problem.where.empty() ? problem.what : problem.where + ": " + problem.what;
  if (!problem.remedy.empty()) text += ". " + problem.remedy;
  std::ranges::replace(text, '\n', ' ');
  write(LOG_WARNING, "warning: " + text);
}

void Log::warn_sparingly(const std::string& topic, Problem problem) {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  Topic& state = topics_[topic];
  if (now < state.quiet_until) {
    ++state.held_back;
    return;
  }
  state.quiet_until = now + std::chrono::minutes(1);
  if (const std::int64_t others = std::exchange(state.held_back, 0); others > 0) {
    problem.what += fmt::format(" (and {} more like it since the last report)", others);
  }
  warn(problem);
}

void Log::write(int priority, const std::string& text) const {
  const std::string start =
      to_journal_ ? fmt::format("<{}>", priority) : format_timestamp(wall_clock_now()) + " ";
  std::fputs((start + printable(text) + "\n").c_str(), stderr);
}

}  // namespace flamewright
