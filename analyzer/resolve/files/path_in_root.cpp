#include "analyzer/resolve/files/path_in_root.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <array>
#include <cerrno>
#include <climits>
#include <deque>
#include <string>
#include <vector>

#include "analyzer/resolve/files/descriptor_pool.hpp"

namespace flamewright {
namespace {

// Bounds the work that a loop of links, or a path full of "..", can cause.
constexpr int kMostPathSteps = 1024;

void prepend_components(std::string_view path, std::deque<std::string>& pending) {
  const std::vector<std::string> names = absl::StrSplit(std::string(path), '/', absl::SkipEmpty());
  pending.insert(pending.begin(), names.begin(), names.end());
}

}  // namespace

// The kernel is given one name at a time, and never ".." or a link to follow, so it can't leave the root.
UniqueFd open_path_in_root(const UniqueFd& root, std::string_view path, bool follow_last_link) {
  std::deque<std::string> pending;
  prepend_components(path, pending);
  std::vector<std::string> walked;  // from the root to `current`
  UniqueFd current;                 // empty at the root
  for (int step = 0; step < kMostPathSteps && !pending.empty(); ++step) {
    const std::string name = std::move(pending.front());
    pending.pop_front();
    if (name == ".") continue;
    if (name == "..") {
      if (!walked.empty()) pending.insert(pending.begin(), walked.begin(), walked.end() - 1);
      walked.clear();
      current.reset();
      continue;
    }
    const int directory = current ? current.get() : root.get();
    UniqueFd next =
        open_making_room([&] { return ::openat(directory, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC); });
    if (!next) return {};
    std::array<char, PATH_MAX> target;
    const bool follows = follow_last_link || !pending.empty();
    const ssize_t length = follows ? ::readlinkat(next.get(), "", target.data(), target.size()) : -1;
    if (length <= 0) {
      walked.push_back(name);
      current = std::move(next);
      continue;
    }
    prepend_components({target.data(), static_cast<std::size_t>(length)}, pending);
    if (target[0] == '/') {
      walked.clear();
      current.reset();
    }
  }
  if (pending.empty() && current) return current;
  errno = pending.empty() ? EISDIR : ELOOP;
  return {};
}

}  // namespace flamewright
