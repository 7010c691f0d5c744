#include "analyzer/measure/shell_command.hpp"

#include <fmt/format.h>

#include "analyzer/base/subprocess.hpp"

namespace flamewright {

ShellCommand ShellCommand::typed(std::string text) {
  const std::string program = text.substr(0, text.find_first_of(" \t"));
  const bool simple = text.find_first_of(";&|()`\n") == std::string::npos && !program.empty() &&
                      program.find_first_of("=<>") == std::string::npos && !find_program(program).empty();
  return {.text = std::move(text), .simple = simple};
}

ShellCommand ShellCommand::of_words(const std::vector<std::string>& words, const std::string& directory,
                                    const std::vector<std::string>& environment, const std::string& output) {
  ShellCommand command{quote_command(words), fmt::format("cd {} || exit; ", quote_command({directory})),
                       true};
  for (const std::string& pair : environment)
    command.set_up += fmt::format("export {}; ", quote_command({pair}));
  if (!output.empty()) command.set_up += fmt::format("exec >{}; ", quote_command({output}));
  return command;
}

}  // namespace flamewright
