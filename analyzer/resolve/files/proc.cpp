#include "analyzer/resolve/files/proc.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "analyzer/base/text_file.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright::proc {
namespace {

std::string read_text(const std::string& path) { return try_read_file(path).value_or(""); }

std::vector<absl::string_view> words_of(absl::string_view line) {
  return absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

// "start-end perms offset device inode path"
std::optional<MappingEvent> parse_mapping(std::int32_t pid, absl::string_view line) {
  const auto words = words_of(line);
  if (words.size() < 5 || !absl::StrContains(words[1], 'x')) return std::nullopt;
  const std::pair<absl::string_view, absl::string_view> range = absl::StrSplit(words[0], '-');
  MappingEvent event{.pid = pid};
  std::uint64_t end = 0;
  if (!absl::SimpleHexAtoi(range.first, &event.start) || !absl::SimpleHexAtoi(range.second, &end) ||
      !absl::SimpleHexAtoi(words[2], &event.file_offset) || !absl::SimpleAtoi(words[4], &event.inode)) {
    return std::nullopt;
  }
  event.length = end - event.start;
  if (words.size() > 5) event.path.assign(words[5].begin(), line.end());
  return event;
}

std::int64_t start_time_of(std::int32_t pid) {
  constexpr std::size_t kStartField = 19;  // counted from the state, which follows the name
  const std::string stat = read_text(fmt::format("/proc/{}/stat", pid));
  const auto fields = words_of(absl::string_view(stat).substr(stat.rfind(')') + 1));
  std::int64_t ticks = 0;
  timespec uptime{};
  if (fields.size() <= kStartField || !absl::SimpleAtoi(fields[kStartField], &ticks) ||
      ::clock_gettime(CLOCK_BOOTTIME, &uptime) != 0) {
    return 0;
  }
  const std::int64_t boot = wall_clock_now() - uptime.tv_sec * kNanosPerSecond - uptime.tv_nsec;
  return boot + ticks * (kNanosPerSecond / ::sysconf(_SC_CLK_TCK));
}

}  // namespace

std::vector<MappingEvent> executable_mappings(std::int32_t pid) {
  std::string text = read_text(fmt::format("/proc/{}/maps", pid));
  // The file is empty once the main thread has ended, though others run on.
  if (text.empty()) {
    const auto threads = thread_ids(pid);
    if (threads.size() > 1) text = read_text(fmt::format("/proc/{}/task/{}/maps", pid, threads.back()));
  }
  std::vector<MappingEvent> mappings;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (auto mapping = parse_mapping(pid, line)) mappings.push_back(std::move(*mapping));
  }
  return mappings;
}

std::vector<std::int32_t> thread_ids(std::int32_t pid) {
  std::vector<std::int32_t> ids;
  std::error_code failure;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), failure);
  for (; !failure && entry != std::filesystem::directory_iterator(); entry.increment(failure)) {
    std::int32_t id = 0;
    if (absl::SimpleAtoi(entry->path().filename().native(), &id)) ids.push_back(id);
  }
  return ids;
}

std::string thread_name(std::int32_t pid, std::int32_t tid) {
  std::string name = read_text(fmt::format("/proc/{}/task/{}/comm", pid, tid));
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

bool thread_exists(std::int32_t pid, std::int32_t tid) {
  return ::access(fmt::format("/proc/{}/task/{}", pid, tid).c_str(), F_OK) == 0;
}

std::optional<Identity> identity(std::int32_t pid) {
  const std::string status = read_text(fmt::format("/proc/{}/status", pid));
  Identity result{.own_pid = pid, .started_at = start_time_of(pid)};
  bool found = false;
  for (const absl::string_view line : absl::StrSplit(status, '\n')) {
    const auto words = words_of(line);
    if (words.size() < 2) continue;
    // The last user id is the one that owns new files, and the last pid is the innermost.
    if (words[0] == "Uid:") found = absl::SimpleAtoi(words.back(), &result.user);
    if (words[0] == "NSpid:" && !absl::SimpleAtoi(words.back(), &result.own_pid)) return std::nullopt;
  }
  return found ? std::optional(result) : std::nullopt;
}

}  // namespace flamewright::proc
