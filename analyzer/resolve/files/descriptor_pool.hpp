#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "analyzer/base/unique_fd.hpp"

// A recording can meet more binaries than the process may have open. When three quarters of its descriptors
// are in use, the files that were used least recently are closed, and opened again on demand.
// All of this may be called from any thread.
namespace flamewright {

using SharedFd = std::shared_ptr<const UniqueFd>;

// A regular file in the pool. While it is closed, a memory mapping keeps its contents, even if it is deleted.
class PooledFile {
 public:
  // Opens whatever is at the file's path now.
  using Opener = std::function<UniqueFd()>;

  struct Lease {
    SharedFd fd;           // null when the file can't be opened again
    bool is_copy = false;  // the file has gone from its path, and `fd` holds a copy of its contents
  };

  explicit PooledFile(UniqueFd fd);
  PooledFile(const PooledFile&) = delete;
  PooledFile& operator=(const PooledFile&) = delete;
  ~PooledFile();

  void set_opener(Opener opener);
  Lease lease();

 private:
  friend class DescriptorPool;
  struct Contents;

  void close();

  // All are guarded by the pool's mutex.
  Opener opener_;
  Lease open_;
  std::shared_ptr<const Contents> contents_;
  std::uint64_t last_use_ = 0;
};

// Calls `open`, which returns a new descriptor or -1. If none is left, closes the pool's and tries again.
UniqueFd open_making_room(absl::FunctionRef<int()> open);

// Closes pooled files if descriptors are running short, so that other code can open its own.
void make_room_for_descriptors();

// A file without a name. Empty on failure.
UniqueFd memory_file(std::string_view contents);

// Tells whether this thread has failed to get a descriptor since the watch was made. A file that seemed
// missing or empty meanwhile should be tried again later.
class DescriptorShortageWatch {
 public:
  DescriptorShortageWatch();
  bool happened() const;

 private:
  std::uint64_t failures_before_;
};

inline constexpr std::string_view kDescriptorShortageAdvice =
    "The limit on open files was reached. Raise it with 'ulimit -n', or with LimitNOFILE= for a service.";

}  // namespace flamewright
