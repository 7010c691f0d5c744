#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/events.hpp"

// What /proc says of a running process. Each result is empty once the process has gone.
namespace flamewright::proc {

struct CodeMapping {
  MappingEvent event;
  // The mappings before and after it, executable or not, if they are of other files.
  std::vector<MappingEvent> neighbours;
};

std::vector<CodeMapping> executable_mappings(std::int32_t pid);
std::string thread_name(std::int32_t pid, std::int32_t tid);
bool thread_exists(std::int32_t pid, std::int32_t tid);

struct Identity {
  std::int32_t own_pid = 0;  // in the process's own PID namespace
  uid_t user = 0;
  std::int64_t started_at = 0;  // nanoseconds since the Unix epoch
};
std::optional<Identity> identity(std::int32_t pid);

}  // namespace flamewright::proc
