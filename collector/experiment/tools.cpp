#include "collector/experiment/tools.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "analyzer/base/error.hpp"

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

std::string last_words(const std::string& messages) {
  const std::vector<std::string> lines = absl::StrSplit(messages, '\n', absl::SkipWhitespace());
  if (lines.empty()) return "it printed nothing";
  return fmt::to_string(fmt::join(std::span(lines).last(std::min<std::size_t>(lines.size(), 3)), " / "));
}

std::vector<std::string> split_words(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipWhitespace());
}

}  // namespace flamewright::lab
