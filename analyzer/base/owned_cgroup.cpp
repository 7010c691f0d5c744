#include "analyzer/base/owned_cgroup.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <atomic>
#include <ranges>
#include <thread>

#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCgroupPrefix = "flamewright-run-";

std::vector<std::string> split_file(const fs::path& path, const char* separators) {
  return absl::StrSplit(try_read_file(path).value_or(""), absl::ByAnyChar(separators), absl::SkipEmpty());
}

bool write_control(const fs::path& path, std::string_view text) {
  const UniqueFd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), text.data(), text.size()) == std::ssize(text);
}

// Empty when no mount of cgroup2 shows it.
fs::path own_cgroup_directory() {
  fs::path own;
  for (const std::string& line : split_file("/proc/self/cgroup", "\n")) {
    if (line.starts_with("0::")) own = line.substr(3);
  }
  // A later mount may cover an earlier one.
  const std::vector<std::string> mounts = split_file("/proc/self/mountinfo", "\n");
  for (const std::string& line : std::views::reverse(mounts)) {
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    if (line.find(" - cgroup2 ") == std::string::npos || fields.size() < 5) continue;
    const fs::path below_mount = own.lexically_relative(fields[3]);
    if (!below_mount.empty() && *below_mount.begin() != "..") return fields[4] / below_mount;
  }
  return {};
}

// `top` and the cgroups below it, each before its children.
std::vector<fs::path> cgroup_subtree(const fs::path& top) {
  std::vector<fs::path> directories{top};
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(top, gone), end; entry != end; entry.increment(gone)) {
    if (entry->is_directory(gone)) directories.push_back(entry->path());
  }
  return directories;
}

std::vector<pid_t> cgroup_members(const fs::path& top, const char* list) {
  std::vector<pid_t> ids;
  for (const fs::path& directory : cgroup_subtree(top)) {
    for (const std::string& word : split_file(directory / list, "\n")) {
      // Those of another PID namespace read as 0.
      if (pid_t id = 0; absl::SimpleAtoi(word, &id) && id > 0) ids.push_back(id);
    }
  }
  return ids;
}

void remove_cgroup(const fs::path& top) {
  // A process may fork while it is moved, and one that is exiting can't be moved at all.
  constexpr int kAttempts = 200;
  write_control(top / "cgroup.freeze", "0");
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    for (const pid_t pid : cgroup_members(top, "cgroup.procs"))
      write_control(top.parent_path() / "cgroup.procs", std::to_string(pid));
    const std::vector<fs::path> directories = cgroup_subtree(top);
    for (const fs::path& directory : directories | std::views::drop(1) | std::views::reverse)
      ::rmdir(directory.c_str());
    if (::rmdir(top.c_str()) == 0 || errno != EBUSY) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

UniqueFd lock_directory(const fs::path& path) {
  UniqueFd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory && ::flock(directory.get(), LOCK_EX | LOCK_NB) != 0) directory.reset();
  return directory;
}

}  // namespace

void OwnedCgroup::remove_abandoned() {
  std::error_code gone;
  for (fs::directory_iterator entry(own_cgroup_directory(), gone), end; entry != end; entry.increment(gone)) {
    if (!entry->path().filename().native().starts_with(kCgroupPrefix)) continue;
    if (const UniqueFd lock = lock_directory(entry->path())) remove_cgroup(entry->path());
  }
}

std::unique_ptr<OwnedCgroup> OwnedCgroup::create() {
  static std::atomic<unsigned> serial;
  const fs::path parent = own_cgroup_directory().lexically_normal();
  if (parent.empty()) return nullptr;
  remove_abandoned();
  // The name may be in use in another PID namespace, or another process may remove it before it is locked.
  constexpr int kAttempts = 16;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    fs::path path = parent / fmt::format("{}{}-{}", kCgroupPrefix, ::getpid(), serial++);
    if (::mkdir(path.c_str(), 0755) != 0) {
      if (errno == EEXIST) continue;
      break;
    }
    UniqueFd lock = lock_directory(path);
    if (lock && ::access(path.c_str(), F_OK) == 0)
      return std::unique_ptr<OwnedCgroup>(new OwnedCgroup(std::move(path), std::move(lock)));
  }
  return nullptr;
}

OwnedCgroup::OwnedCgroup(fs::path path, UniqueFd lock)
    : path_(std::move(path)),
      lock_(std::move(lock)),
      freezer_(::openat(lock_.get(), "cgroup.freeze", O_WRONLY | O_CLOEXEC)) {}

OwnedCgroup::~OwnedCgroup() { remove_cgroup(path_); }

bool OwnedCgroup::add(pid_t pid) const { return write_control(path_ / "cgroup.procs", std::to_string(pid)); }

int OwnedCgroup::join() const {
  const UniqueFd members(::openat(lock_.get(), "cgroup.procs", O_WRONLY | O_CLOEXEC));
  return members && ::write(members.get(), "0", 1) == 1 ? 0 : errno;
}

bool OwnedCgroup::set_frozen(bool frozen) const {
  return ::write(freezer_.get(), frozen ? "1" : "0", 1) == 1;
}

std::int64_t OwnedCgroup::cpu_time() const {
  const std::vector<std::string> words = split_file(path_ / "cpu.stat", " \n");
  std::int64_t microseconds = 0;
  const bool read = words.size() > 1 && words[0] == "usage_usec" && absl::SimpleAtoi(words[1], &microseconds);
  return read ? microseconds * 1'000 : 0;
}

std::vector<pid_t> OwnedCgroup::processes() const { return cgroup_members(path_, "cgroup.procs"); }

std::vector<pid_t> OwnedCgroup::threads() const { return cgroup_members(path_, "cgroup.threads"); }

}  // namespace flamewright
