#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/console/command.hpp"

namespace flamewright {

// Each is defined in the file of its name.
Command flame_command();
Command top_command();
Command info_command();
Command convert_command();
Command annotate_command();
Command symbolize_command();
Command diff_command();
Command compare_command();
Command check_command();
Command trend_command();
Command advise_command();
Command collapse_command();
Command diff_folded_command();

// `flame`, with the defaults of Inferno's program.
Command inferno_flamegraph_command();

// Does what `flame` does when given no flags of its own.
struct Selection;
int draw_flame_graph(const std::vector<std::string>& paths, const Selection& selection,
                     const std::string& output, Observer& observer);

// The commands that `flamewright` runs itself, in the order in which --help lists them.
std::vector<Command> analysis_commands();

// A command that is a program of its own, so that only those who use it need install it.
struct SiblingCommand {
  std::string_view name;
  std::string_view program;
  std::string_view summary;
};

std::span<const SiblingCommand> sibling_commands();

}  // namespace flamewright
