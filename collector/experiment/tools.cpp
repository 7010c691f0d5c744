#include "collector/experiment/tools.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text.hpp"

namespace flamewright::lab {

std::string run_tool(const std::vector<std::string>& command, const SpawnOptions& options) {
  CapturedRun run = run_captured(command, options);
  if (run.status != 0)
    throw Error(command[0], fmt::format("exited with {}: {}", run.status, last_words(run.errors)));
  return std::move(run.output);
}

std::string first_match(const std::string& text, const std::string& pattern) {
  std::string group;
  RE2::PartialMatch(text, "(?m)" + pattern, &group);
  return group;
}

std::string last_match(const std::string& text, const std::string& pattern) {
  const RE2 compiled("(?m)" + pattern, RE2::Quiet);
  std::array<re2::StringPiece, 2> match;
  std::string group;
  for (std::size_t from = 0; from <= text.size() && compiled.Match(text, from, text.size(), RE2::UNANCHORED,
                                                                   match.data(), match.size());) {
    if (!match[1].empty()) group = std::string(match[1]);
    from = match[0].data() - text.data() + std::max<std::size_t>(match[0].size(), 1);
  }
  return group;
}

std::string end_of_log(const std::string& path) {
  constexpr off_t kMostBytes = 1 << 20;
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = std::max<off_t>(::lseek(file.get(), 0, SEEK_END), 0);
  std::string text(std::min(size, kMostBytes), '\0');
  text.resize(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), size - std::ssize(text)), 0));
  return text;
}

std::string last_words(const std::string& messages) {
  constexpr std::size_t kMostLines = 3, kLongestLine = 300;
  const std::vector<std::string> lines = absl::StrSplit(messages, '\n', absl::SkipWhitespace());
  if (lines.empty()) return "it printed nothing";
  std::vector<std::string> last;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), kMostLines)))
    last.push_back(elide(printable(line), kLongestLine));
  return fmt::to_string(fmt::join(last, " / "));
}

std::vector<std::string> split_words(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipWhitespace());
}

}  // namespace flamewright::lab
