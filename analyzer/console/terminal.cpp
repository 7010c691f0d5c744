#include "analyzer/console/terminal.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

constexpr std::chrono::milliseconds kQuietAtFirst{400};
constexpr std::chrono::milliseconds kRedrawInterval{100};

// Unlike fmt::print, never throws: a closed standard error must not end the work.
void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

TerminalObserver::TerminalObserver(std::string program)
    : program_(std::move(program)),
      interactive_(::isatty(STDERR_FILENO) == 1),
      next_redraw_(std::chrono::steady_clock::now() + kQuietAtFirst) {}

TerminalObserver::~TerminalObserver() { clear_progress(); }

void TerminalObserver::progress(std::string_view activity, std::uint64_t done, std::uint64_t total) {
  if (total != 0 && done >= total) return clear_progress();
  const auto now = std::chrono::steady_clock::now();
  if (!interactive_ || now < next_redraw_) return;
  next_redraw_ = now + kRedrawInterval;
  const std::string amount =
      total == 0 ? with_commas(static_cast<std::int64_t>(done))
                 : fmt::format("{:.0f}%", 100 * static_cast<double>(done) / static_cast<double>(total));
  const std::size_t room = std::max<std::size_t>(terminal_columns(STDERR_FILENO), 40) - amount.size() - 2;
  tell(fmt::format("\r{} {}\x1b[K", elide(printable(activity), room), amount));
  progress_shown_ = true;
}

void TerminalObserver::print(std::string_view severity, const Problem& problem) {
  clear_progress();
  const std::string where = problem.where.empty() ? "" : printable(problem.where) + ": ";
  std::string text = fmt::format("{}: {}: {}{}\n", program_, severity, where, printable(problem.what));
  for (const absl::string_view line : absl::StrSplit(problem.remedy, '\n', absl::SkipEmpty())) {
    text += fmt::format("  {}\n", printable(std::string(line)));
  }
  tell(text);
}

void TerminalObserver::clear_progress() {
  if (progress_shown_) std::fputs("\r\x1b[K", stderr);
  progress_shown_ = false;
}

std::size_t terminal_columns(int descriptor) {
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace flamewright
