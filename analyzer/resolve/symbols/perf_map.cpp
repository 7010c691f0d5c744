#include "analyzer/resolve/symbols/perf_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

constexpr std::uint64_t kPerfMapBlock = 1 << 20;
constexpr std::uint64_t kMostPerfMapBytesAtOnce = std::uint64_t{1} << 30;
constexpr std::size_t kMostJitFunctions = 2'000'000;
constexpr std::size_t kLongestJitName = 4096;
constexpr std::size_t kBytesCompared = 256;
// File times and process start times come from different, coarse clocks.
constexpr std::int64_t kClockSlack = 2 * kNanosPerSecond;

// Takes a number and the blanks after it off the front of `line`.
std::optional<std::uint64_t> take_hex(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  const auto length = static_cast<std::size_t>(end - line.data());
  const std::size_t next = line.find_first_not_of(" \t", length);
  if (failure != std::errc() || next == length || next == std::string_view::npos) return std::nullopt;
  line.remove_prefix(next);
  return value;
}

}  // namespace

PerfMap::PerfMap(const proc::Identity& owner, std::shared_ptr<const TargetRoot> root)
    : owner_(owner), root_(std::move(root)), file_path_(fmt::format("/tmp/perf-{}.map", owner.own_pid)) {
  reopen();
}

// The file that is open stays in use when its name has gone, as it does when a container ends.
void PerfMap::reopen() {
  RegularFile file = root_->open(file_path_, TargetRoot::LastLink::refuse);
  refusal_.clear();
  if (!file) {
    if (errno == EINVAL) refusal_ = "is not a regular file";
    if (errno == EACCES) refusal_ = "may not be read";
    if (refusal_.empty() && errno != ENOENT)
      refusal_ = fmt::format("can't be opened ({})", std::generic_category().message(errno));
  } else if (file.status().st_uid != owner_.user && file.status().st_uid != 0) {
    refusal_ = "belongs to another user";
  } else if (file.modified_at() < owner_.started_at - kClockSlack) {
    refusal_ = "is older than the process";
  } else {
    file_ = std::move(file);
    return;
  }
  if (file_) file_ = file_.duplicate();
}

void PerfMap::read_new_lines() {
  // A JVM writes its whole map anew each time that it is asked.
  if (file_.read(read_to_ - last_bytes_read_.size(), last_bytes_read_.size()) != last_bytes_read_) {
    names_.clear();
    read_to_ = 0;
  }
  for (const std::uint64_t stop = read_to_ + kMostPerfMapBytesAtOnce; read_to_ < stop;) {
    const std::string block = file_.read(read_to_, kPerfMapBlock);
    std::size_t start = 0;
    for (std::size_t end = 0; (end = block.find('\n', start)) != std::string::npos; start = end + 1) {
      add_line(std::string_view(block).substr(start, end - start), read_to_ + start);
    }
    // A last line without its end is still being written.
    if (start == 0 && block.size() < kPerfMapBlock) break;
    read_to_ += start == 0 ? block.size() : start;
  }
  const std::uint64_t compared = std::min<std::uint64_t>(read_to_, kBytesCompared);
  last_bytes_read_ = file_.read(read_to_ - compared, compared);
}

void PerfMap::add_line(std::string_view line, std::uint64_t offset) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string_view name = line;
  const auto start = take_hex(name);
  const auto size = start ? take_hex(name) : std::nullopt;
  if (!size) return;
  if (names_.size() >= kMostJitFunctions) names_.clear();
  names_.assign(*start, *start + *size,
                {offset + line.size() - name.size(), std::min(name.size(), kLongestJitName)});
}

std::vector<SymbolizedAddress> PerfMap::symbolize(std::span<const std::uint64_t> addresses) {
  reopen();
  if (file_) read_new_lines();
  std::vector<SymbolizedAddress> names(addresses.size());
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (const NamePlace* place = names_.find(addresses[index])) {
      names[index].frames.push_back({.function = file_.read(place->offset, place->size)});
    }
  }
  return names;
}

std::string PerfMap::missing_symbols_advice() const {
  if (file_)
    return fmt::format(
        "{} does not list that code. Have the runtime write the file later, or keep it up to date.",
        file_path_);
  if (!refusal_.empty()) return fmt::format("{} {}, so it was not used.", file_path_, refusal_);
  return fmt::format(
      "The runtime wrote no {}. .NET writes one with DOTNET_PerfMapEnabled=1. Where Node.js and the JVM are "
      "not "
      "read directly, as in perf.data, they need --perf-basic-prof and 'jcmd PID Compiler.perfmap'.",
      file_path_);
}

}  // namespace flamewright
