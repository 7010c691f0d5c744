#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/options.hpp"
#include "analyzer/resolve/process.hpp"

namespace flamewright {

// Finds the very file that a process mapped, and shares it between processes.
class BinaryStore {
 public:
  // `options` must outlive the store.
  explicit BinaryStore(const ResolverOptions& options) : options_(options) {}

  // `just_read` says that the event is fresh from /proc, so that /proc's link to the file needs no check.
  // Brings the process's root up to date when it has to look for the file.
  Mapping map(const MappingEvent& event, Process& process, bool just_read);

  // Closes the binaries that nothing else holds, and keeps the caches of the others within a budget.
  void trim();

 private:
  std::shared_ptr<Binary> binary_for(const MappingEvent& event, const std::string& path, Process& process,
                                     bool just_read);
  std::shared_ptr<Binary> known(const std::string& key);
  std::shared_ptr<Binary> open(const MappingEvent& event, const std::string& path, Process& process,
                               bool just_read);
  std::shared_ptr<Binary> adopt(RegularFile file, const MappingEvent& event, const std::string& path,
                                const Process& process);
  bool is_same_file(const RegularFile& file, const MappingEvent& event) const;
  bool may_be_copy(const RegularFile& file, const MappingEvent& event) const;

  const ResolverOptions& options_;
  // By path and build id, or without one by path, inode and time.
  absl::flat_hash_map<std::string, std::shared_ptr<Binary>> binaries_;
};

}  // namespace flamewright
