#include "collector/cli/heap_launch.hpp"

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/subprocess.hpp"
#include "collector/capture/heap/allocators.hpp"

namespace flamewright {

HeapLaunch::HeapLaunch(std::vector<std::string>& command, HeapOptions& options) {
  {
    const AsUser user;
    const std::string program = find_program(command.front());
    if (!can_preload_into(program)) options.program = program;
  }
  if (!options.program.empty()) return;
  options.channel = channel_.emplace().id();
  // Under sudo, 'env LD_PRELOAD=...' is the way to choose an allocator. It must not displace the library.
  constexpr std::string_view kPreload = "LD_PRELOAD=";
  if (module_basename(command.front()) != "env") return;
  for (std::string& word : command) {
    if (word.starts_with(kPreload)) word.insert(kPreload.size(), heap_library() + " ");
  }
}

}  // namespace flamewright
