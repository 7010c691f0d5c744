#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

// A cgroup (version 2) below this process's own, for processes that it starts. It gives their exact CPU time
// and a freezer for the whole tree. When it goes, whatever still runs in it is thawed and moved up.
class OwnedCgroup {
 public:
  // Null where none can be made. Also removes those whose owners were killed.
  static std::unique_ptr<OwnedCgroup> create();
  static void remove_abandoned();
  OwnedCgroup(const OwnedCgroup&) = delete;
  OwnedCgroup& operator=(const OwnedCgroup&) = delete;
  ~OwnedCgroup();

  const std::filesystem::path& path() const { return path_; }

  // False when the kernel refuses.
  bool add(pid_t pid) const;
  // Adds the calling process. For a child before exec: makes only system calls, and returns 0 or an errno.
  int join() const;
  // Threads stop as they next leave the kernel, which this does not wait for.
  bool set_frozen(bool frozen) const;

  // In nanoseconds, of all that has ever run in it, process exit included.
  std::int64_t cpu_time() const;
  // Those in the cgroups below it too.
  std::vector<pid_t> processes() const;
  std::vector<pid_t> threads() const;

 private:
  OwnedCgroup(std::filesystem::path path, UniqueFd lock);

  std::filesystem::path path_;
  UniqueFd lock_;  // flock on the directory tells other processes that the owner lives
  UniqueFd freezer_;
};

}  // namespace flamewright
