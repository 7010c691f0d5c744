#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/base/unique_fd.hpp"

// The files of a profiled process are untrusted. Only regular files are ever opened, so that a FIFO or a
// device can't block or harm us, and they are read and never mapped, so that one cut short can't raise
// SIGBUS.
namespace flamewright {

// A regular file, open for reading.
class RegularFile {
 public:
  RegularFile() = default;
  // Empty unless `fd` is a regular file's.
  explicit RegularFile(UniqueFd fd);

  // Empty, with errno set, on failure.
  static RegularFile open(const std::string& path);
  static RegularFile in_memory(std::string_view bytes);

  explicit operator bool() const { return static_cast<bool>(fd_); }
  int descriptor() const { return fd_.get(); }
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
  UniqueFd fd_;
  struct stat status_{};
};

// The root folder of a process, which stays usable after the process has gone.
class TargetRoot {
 public:
  enum class LastLink : std::uint8_t { follow, refuse };

  // Ours.
  TargetRoot() = default;
  // `known` itself when that is the process's root, or when the process can't be asked.
  static std::shared_ptr<const TargetRoot> of(std::int32_t pid,
                                              const std::shared_ptr<const TargetRoot>& known);

  bool is_ours() const { return !folder_; }
  // Symbolic links and ".." stay inside the root.
  RegularFile open(const std::string& path, LastLink last_link = LastLink::follow) const;

 private:
  UniqueFd folder_;
  std::string identity_;
};

}  // namespace flamewright
