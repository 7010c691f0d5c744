#include "analyzer/resolve/files/proc.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "analyzer/base/process_stat.hpp"
#include "analyzer/base/process_tree.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/resolve/files/descriptor_pool.hpp"

namespace flamewright::proc {
namespace {

std::string read_text(const std::string& path) {
  auto text = try_read_file(path);
  if (!text && errno == EMFILE) {
    make_room_for_descriptors();
    text = try_read_file(path);
  }
  return std::move(text).value_or("");
}

std::vector<absl::string_view> words_of(absl::string_view line) {
  return absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

// A line of /proc/PID/maps is "start-end rwxp offset device inode path".
bool is_executable_mapping(absl::string_view line) {
  const std::size_t blank = line.find(' ');
  return blank != absl::string_view::npos && blank + 3 < line.size() && line[blank + 3] == 'x';
}

std::optional<MappingEvent> parse_mapping(std::int32_t pid, absl::string_view line) {
  const auto words = words_of(line);
  if (words.size() < 5) return std::nullopt;
  const std::pair<absl::string_view, absl::string_view> range = absl::StrSplit(words[0], '-');
  MappingEvent event{.pid = pid, .is_executable = is_executable_mapping(line)};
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
  const std::int64_t since_boot = ProcessStat(pid).nanoseconds(ProcessStat::starttime);
  return since_boot == 0 ? 0 : wall_clock_now() - boot_clock_now() + since_boot;
}

}  // namespace

std::vector<CodeMapping> executable_mappings(std::int32_t pid) {
  std::string text = read_text(fmt::format("/proc/{}/maps", pid));
  // The file is empty once the main thread has ended, though others run on.
  if (text.empty()) {
    const auto threads = threads_of(pid);
    if (threads.size() > 1) text = read_text(fmt::format("/proc/{}/task/{}/maps", pid, threads.back()));
  }
  std::vector<CodeMapping> mappings;
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  for (std::size_t index = 0; index < lines.size(); ++index) {
    auto event = is_executable_mapping(lines[index]) ? parse_mapping(pid, lines[index]) : std::nullopt;
    if (!event) continue;
    CodeMapping& mapping = mappings.emplace_back(CodeMapping{std::move(*event)});
    for (const std::size_t other : {index - 1, index + 1}) {
      auto neighbour = other < lines.size() ? parse_mapping(pid, lines[other]) : std::nullopt;
      if (neighbour && neighbour->inode != 0 && neighbour->inode != mapping.event.inode)
        mapping.neighbours.push_back(std::move(*neighbour));
    }
  }
  return mappings;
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
