#include "analyzer/console/program.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/console/describe.hpp"
#include "analyzer/console/terminal.hpp"

namespace flamewright {
namespace {

void declare_option(CLI::App& app, const Option& option) {
  std::string help = option.help;
  if (!option.choices.empty()) help += fmt::format(": {}", fmt::join(option.choices, ", "));
  if (!option.default_text.empty()) help += fmt::format(" (default: {})", option.default_text);
  if (option.value_name.empty() && !option.positional()) {
    const auto set_each_time = [&option](std::int64_t times) {
      for (std::int64_t time = 0; time < times; ++time) option.set({});
    };
    app.add_flag_function(option.names, set_each_time, help)->group(option.group);
    return;
  }
  const auto set_each_value = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) apply_value(option, value);
    return true;
  };
  CLI::Option* declared = app.add_option(option.names, set_each_value, help);
  declared->type_name(option.positional() ? "" : option.value_name)
      ->group(option.group)
      ->required(option.mandatory);
  if (option.repeatable && option.positional()) declared->expected(1, -1)->allow_extra_args();
  if (option.repeatable) declared->take_all();
}

std::string help_footer(const Command& command) {
  std::string text = command.description.empty() ? "" : command.description + "\n\n";
  return text + fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  "));
}

// Returns false when the arguments asked only for help or the version, which it has then printed.
bool parse_arguments(const std::string& invoked_as, const Command& command,
                     std::vector<std::string> arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  if (command.trailing_command != nullptr && separator != arguments.end()) {
    command.trailing_command->assign(separator + 1, arguments.end());
    arguments.erase(separator, arguments.end());
  }
  CLI::App app(command.summary + ".\n", invoked_as);
  app.set_help_flag("-h,--help", "Show this help");
  app.set_version_flag("-V,--version", fmt::format("flamewright {}", version()), "Show the version");
  app.footer(help_footer(command));
  for (const Option& option : command.options) declare_option(app, option);
  std::ranges::reverse(arguments);  // CLI11 takes them from the back
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw Error({}, error.what(), fmt::format("'{} --help' lists the options, with examples.", invoked_as));
  }
  return true;
}

}  // namespace

void apply_value(const Option& option, const std::string& value) {
  const std::string name = option.names.substr(option.names.rfind(',') + 1);
  if (!option.choices.empty() && std::ranges::find(option.choices, value) == option.choices.end()) {
    throw Error(name, fmt::format("'{}' is not one of its values", value),
                fmt::format("Choose from: {}.", fmt::join(option.choices, ", ")));
  }
  placing_errors(name, [&] { option.set(value); });
}

int run_command(const std::string& invoked_as, const Command& command, std::vector<std::string> arguments) {
  return run_guarded([&](Observer& observer) {
    if (arguments.size() == 1 && arguments.front() == kDescribeFlag) {
      write_file("-", describe_as_json(command));
      return kExitSuccess;
    }
    return parse_arguments(invoked_as, command, std::move(arguments)) ? command.run(observer) : kExitSuccess;
  });
}

int run_guarded(const std::function<int(Observer&)>& work) {
  // Handlers, unlike SIG_IGN, are not inherited by the programs that we start. Writes then fail with an
  // errno.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  TerminalObserver terminal("flamewright");
  try {
    return work(terminal);
  } catch (const ClosedPipe&) {
    return kExitSuccess;
  } catch (const Error& error) {
    terminal.fail(error.problem());
  } catch (const std::bad_alloc&) {
    terminal.fail({.what = "out of memory", .remedy = "Give it a smaller input, or more memory."});
  } catch (const std::exception& error) {
    terminal.fail({.what = error.what()});
  }
  return kExitError;
}

}  // namespace flamewright
