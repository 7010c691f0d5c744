#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/resolve/files/descriptor_pool.hpp"

// The files of a profiled process are untrusted. Only regular files are ever opened, so that a FIFO or a
// device can't block or harm us, and they are read with system calls, so that one cut short can't raise
// SIGBUS.
namespace flamewright {

class TargetRoot;

// A regular file, open for reading. Its descriptor is in the pool.
class RegularFile {
 public:
  RegularFile() = default;
  // Empty unless `fd` is a regular file's.
  explicit RegularFile(UniqueFd fd);

  // Empty, with errno set, on failure.
  static RegularFile open(const std::string& path);
  static RegularFile in_memory(std::string_view bytes);

  explicit operator bool() const { return file_ != nullptr; }
  // Stays open while it is held. Null when the pool has closed the file and can't open it again.
  SharedFd descriptor() const { return file_ ? file_->lease().fd : nullptr; }
  // Tells the pool where to look for the file after closing it.
  void set_location(const TargetRoot& root, const std::string& path) const;
  // As it was when opened.
  const struct stat& status() const { return status_; }
  std::uint64_t size() const { return static_cast<std::uint64_t>(status_.st_size); }
  std::int64_t modified_at() const;
  bool written_since_opening() const;
  // The same file, with the size and times that it has now.
  RegularFile duplicate() const;

  // Fewer bytes where the file ends, and none when `size` is absurd.
  std::string read(std::uint64_t offset, std::uint64_t size) const;
  // Returns how much of `target` it filled.
  std::size_t read_into(std::uint64_t offset, std::span<char> target) const;

 private:
  struct stat current_status() const;

  std::shared_ptr<PooledFile> file_;
  struct stat status_{};
};

// The root directory of a process, which stays usable after the process has gone.
class TargetRoot {
 public:
  enum class LastLink : std::uint8_t { follow, refuse };

  // Ours.
  TargetRoot() = default;
  // `known` itself when that is the process's root, or when the process can't be asked. Processes with the
  // same root share one.
  static std::shared_ptr<const TargetRoot> of(std::int32_t pid,
                                              const std::shared_ptr<const TargetRoot>& known);

  bool is_ours() const { return !directory_; }
  // Symbolic links and ".." stay inside the root.
  RegularFile open(const std::string& path, LastLink last_link = LastLink::follow) const;

 private:
  friend class RegularFile;

  UniqueFd open_descriptor(const std::string& path, LastLink last_link) const;

  SharedFd directory_;
  std::string identity_;
};

}  // namespace flamewright
