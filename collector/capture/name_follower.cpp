#include "collector/capture/name_follower.hpp"

#include <unistd.h>

#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

// The kernel keeps no more of a process's name.
constexpr std::size_t kKernelNameBytes = 15;
// Reading every name in every scan would cost more than sampling does. A process mostly gets its name by an
// exec soon after its fork, so the young are read each time, and the others in turn.
constexpr std::int64_t kScansWhileYoung = 4;
constexpr std::int64_t kScansForAll = 16;

}  // namespace

bool NameFollower::has_name(std::int32_t pid) const {
  const std::string comm = short_name_of(pid);
  // Servers that set their title keep their name in front: "gunicorn: worker".
  if (comm.starts_with(name_ + ':')) return true;
  if (comm != name_.substr(0, kKernelNameBytes)) return false;
  return name_.size() <= kKernelNameBytes || command_line_of(pid).find(name_) != std::string::npos;
}

std::vector<std::int32_t> NameFollower::find_new() {
  ++scan_;
  std::vector<std::int32_t> found;
  for (const std::int32_t pid : all_processes()) {
    Seen& seen = seen_.try_emplace(pid, Seen{.first_scan = scan_}).first->second;
    seen.last_scan = scan_;
    const bool due = scan_ - seen.first_scan < kScansWhileYoung || (scan_ + pid) % kScansForAll == 0;
    if (seen.matched || !due || !has_name(pid) || pid == ::getpid()) continue;
    seen.matched = true;
    found.push_back(pid);
  }
  absl::erase_if(seen_, [this](const auto& entry) { return entry.second.last_scan != scan_; });
  return found;
}

}  // namespace flamewright
