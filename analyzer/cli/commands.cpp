#include "analyzer/cli/commands.hpp"

#include <array>

namespace flamewright {

std::vector<Command> analysis_commands() {
  return {flame_command(),   top_command(),      annotate_command(),   info_command(),    diff_command(),
          compare_command(), check_command(),    trend_command(),      convert_command(), symbolize_command(),
          advise_command(),  collapse_command(), diff_folded_command()};
}

std::span<const SiblingCommand> sibling_commands() {
  static constexpr std::array kSiblings{
      SiblingCommand{"record", "flamewright-record",
                     "Sample the stacks of a command, processes or the machine"},
      SiblingCommand{"view", "flamewright-gui", "Browse profiles and diffs in a window"},
      SiblingCommand{"tune", "flamewright-tune",
                     "Find a server's best settings by steps, a sweep or a search"},
      SiblingCommand{"agent", "flamewright-agent", "Profile continuously, into a directory of time slices"},
      SiblingCommand{"doctor", "flamewright-doctor",
                     "Show what can be recorded on this machine, and how to fix what can't"},
  };
  return kSiblings;
}

}  // namespace flamewright
