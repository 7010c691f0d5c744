#include "collector/experiment/conditions/system.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <span>

#include "analyzer/base/text_file.hpp"

namespace flamewright::lab {

void if_set(const Knobs& knobs, const std::string& condition,
            const std::function<void(const std::string&)>& apply) {
  try {
    if (const std::string value = knob_text(knobs, condition); !value.empty()) apply(value);
  } catch (const Error& error) {
    const Problem& problem = error.problem();
    throw Unavailable(condition, Problem{problem.where, problem.what}.describe(), problem.remedy);
  }
}

void if_true(const Knobs& knobs, const std::string& condition, const std::function<void()>& apply) {
  if_set(knobs, condition, [&](const std::string& value) {
    if (value == "true") apply();
  });
}

std::string read_setting(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  try {
    std::string text = file ? read_to_end(file.get()) : "";
    if (text.ends_with('\n')) text.pop_back();
    return text;
  } catch (const Error&) {
    return {};  // a thread's files fail once it has ended
  }
}

void write_setting(const std::string& path, const std::string& value) {
  const UniqueFd file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  const std::string line = value + '\n';
  if (!file || ::write(file.get(), line.data(), line.size()) != std::ssize(line)) {
    const int code = errno;
    throw system_error(code, path, fmt::format("cannot be set to {}", value));
  }
}

std::string run_tool(const Words& command, const SpawnOptions& options) {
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
  const Words lines = absl::StrSplit(messages, '\n', absl::SkipWhitespace());
  if (lines.empty()) return "it printed nothing";
  return fmt::to_string(fmt::join(std::span(lines).last(std::min<std::size_t>(lines.size(), 3)), " / "));
}

Words split_words(const std::string& text) { return absl::StrSplit(text, ' ', absl::SkipWhitespace()); }

Words names_in(const std::string& folder) {
  Words names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<int> cpus_of(pid_t thread) {
  std::vector<int> cpus;
  cpu_set_t allowed{};
  ::sched_getaffinity(thread, sizeof allowed, &allowed);
  for (int cpu = 0; std::ssize(cpus) < CPU_COUNT(&allowed); ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

Knobs cpu_counts() {
  const std::size_t cpus = cpus_of(0).size();
  return {{"cpus", {std::to_string(cpus)}}, {"half_cpus", {std::to_string((cpus + 1) / 2)}}};
}

std::vector<int> parse_cpu_list(std::string_view text) {
  if (text.ends_with("-half")) {
    const std::vector<int> all = cpus_of(0);
    const auto middle = all.begin() + std::ssize(all) / 2;
    if (text == "second-half") return {middle, all.end()};
    return {all.begin(), std::max(middle, all.begin() + 1)};
  }
  static const RE2 range(R"((\d+)-?(\d*),?)");
  std::vector<int> cpus;
  re2::StringPiece rest(text.data(), text.size());
  int first = 0;
  for (std::string last; RE2::Consume(&rest, range, &first, &last);) {
    for (int cpu = first; cpu <= (last.empty() ? first : std::stoi(last)); ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace flamewright::lab
