#include "analyzer/cli/dispatch.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/spelling.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/console/program.hpp"

namespace flamewright {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "Flamewright: profile a program, draw flame graphs, and tell a change from noise.\n\n"
      "Usage: flamewright COMMAND [OPTIONS]\n\nCommands:\n";
  const auto list = [&](std::string_view name, std::string_view summary) {
    text += fmt::format("  {:13}{}\n", name, summary);
  };
  for (const SiblingCommand& sibling : sibling_commands()) list(sibling.name, sibling.summary);
  for (const Command& command : commands) list(command.name, command.summary);
  return text +
         "\nExamples:\n"
         "  flamewright record -o cpu.pprof -- ./my-program\n"
         "  flamewright flame cpu.pprof -o cpu.svg\n"
         "  flamewright diff before.pprof after.pprof -o report.html\n"
         "\n'flamewright COMMAND --help' describes each.\n";
}

[[noreturn]] void become_sibling(const SiblingCommand& sibling, std::vector<std::string> arguments) {
  std::string path = sibling_program(sibling.program);
  std::vector<char*> pointers{path.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  ::execv(path.c_str(), pointers.data());
  throw system_error(errno, path, "cannot be started");
}

Error unknown_command(const std::string& name, const std::vector<Command>& commands) {
  std::vector<std::string> names;
  for (const SiblingCommand& sibling : sibling_commands()) names.emplace_back(sibling.name);
  for (const Command& command : commands) names.push_back(command.name);
  return {{},
          fmt::format("'{}' is not a command", name),
          did_you_mean(name, names) + "'flamewright --help' lists them."};
}

std::optional<Command> inferno_stand_in(std::string_view program) {
  if (program == "inferno-flamegraph") return inferno_flamegraph_command();
  const auto with_example = [](Command command, std::string example) {
    command.examples = {std::move(example)};
    return command;
  };
  if (program == "inferno-collapse-perf")
    return with_example(collapse_command(), "perf script | inferno-collapse-perf --kernel > stacks.folded");
  if (program == "inferno-diff-folded") {
    return with_example(diff_folded_command(),
                        "inferno-diff-folded before.folded after.folded | inferno-flamegraph > diff.svg");
  }
  return std::nullopt;
}

}  // namespace

int dispatch(const std::string& invoked_as, std::vector<std::string> arguments) {
  const std::string program = invoked_as.substr(invoked_as.rfind('/') + 1);
  if (const auto command = inferno_stand_in(program))
    return run_command(program, *command, std::move(arguments));

  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string name = arguments.empty() ? "" : arguments[0];
  if (!arguments.empty()) arguments.erase(arguments.begin());

  const std::vector<Command> commands = analysis_commands();
  for (const Command& command : commands) {
    if (command.name == name) return run_command("flamewright " + name, command, std::move(arguments));
  }
  return run_guarded([&](Observer&) {
    for (const SiblingCommand& sibling : sibling_commands()) {
      if (sibling.name == name) become_sibling(sibling, std::move(arguments));
    }
    if (name.empty()) {
      std::fputs(overview(commands).c_str(), stderr);
      return kExitError;
    }
    if (name == "--version" || name == "-V") {
      write_file("-", fmt::format("flamewright {}\n", version()));
    } else if (name == "--help" || name == "-h" || name == "help") {
      write_file("-", overview(commands));
    } else {
      throw unknown_command(name, commands);
    }
    return kExitSuccess;
  });
}

}  // namespace flamewright
