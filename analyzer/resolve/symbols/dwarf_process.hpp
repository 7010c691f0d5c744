#pragma once

#include <sys/types.h>

#include <optional>

#include "analyzer/resolve/symbols/source_lines.hpp"

namespace flamewright {

// read_source_lines() in a child process. DWARF can take more memory than all else together, and when that
// runs out libdw may abort, or the kernel kill the reader. Then the result has a problem and no names.
class DwarfProcess {
 public:
  // The child starts to load the DWARF at once, before the addresses are known.
  explicit DwarfProcess(const DwarfSource& source);
  DwarfProcess(const DwarfProcess&) = delete;
  DwarfProcess& operator=(const DwarfProcess&) = delete;
  ~DwarfProcess();

  // Only once.
  SourceLines read(std::span<const std::uint64_t> addresses);

 private:
  std::optional<DwarfSource> unforked_;  // under a sanitizer
  UniqueFd socket_;
  pid_t child_ = -1;
  int start_error_ = 0;
};

}  // namespace flamewright
