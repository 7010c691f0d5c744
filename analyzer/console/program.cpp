#include "analyzer/console/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <filesystem>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/mapped_file.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/console/describe.hpp"
#include "analyzer/console/setting_flags.hpp"
#include "analyzer/console/terminal.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kStayRootFlag = "--stay-root";

struct GivenValue {
  const Option* option;
  std::string value;
};

void declare_option(CLI::App& app, const Option& option, std::vector<GivenValue>& given) {
  std::string help = option.help;
  if (!option.choices.empty()) help += fmt::format(": {}", fmt::join(option.choices, ", "));
  if (!option.default_text.empty()) help += fmt::format(" (default: {})", option.default_text);
  if (option.value_name.empty() && !option.positional()) {
    const auto set_each_time = [&option, &given](std::int64_t times) {
      for (std::int64_t time = 0; time < times; ++time) given.push_back({&option, {}});
    };
    app.add_flag_function(option.names, set_each_time, help)->group(option.group);
    return;
  }
  const auto set_each_value = [&option, &given](const CLI::results_t& values) {
    for (const std::string& value : values) given.push_back({&option, value});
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

// The values, in the order in which their options are declared. Empty when the arguments asked only for help
// or the version, which it has then printed.
std::optional<std::vector<GivenValue>> parse_arguments(const std::string& invoked_as, const Command& command,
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
  std::vector<GivenValue> given;
  for (const Option& option : command.options) declare_option(app, option, given);
  std::ranges::reverse(arguments);  // CLI11 takes them from the back
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error({}, error.what(), fmt::format("'{} --help' lists the options, with examples.", invoked_as));
  }
  return given;
}

Command with_stay_root_flag(Command command) {
  command.current_group = "Options";
  command.option(std::string(kStayRootFlag), {}, "Under sudo, open files and run commands as root",
                 [](const std::string&) {});
  return command;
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

int run_command(const std::string& invoked_as, const Command& declared, std::vector<std::string> arguments) {
  const Command command = with_stay_root_flag(declared);
  name_settings([command](Setting setting) { return flag_for(setting, command); });
  return run_guarded([&](Observer& observer) {
    if (arguments.size() == 1 && arguments.front() == kDescribeFlag) {
      write_file("-", describe_as_json(command));
      return kExitSuccess;
    }
    const auto given = parse_arguments(invoked_as, command, std::move(arguments));
    if (!given) return kExitSuccess;
    // Before any option is set, since some of them read files.
    const auto stays_root = [](const GivenValue& one) { return one.option->names == kStayRootFlag; };
    if (std::ranges::any_of(*given, stays_root)) {
      stay_root();
    } else if (!drop_to_invoking_user()) {
      throw system_error(errno, {}, "cannot take on the rights of the user who ran sudo",
                         "--stay-root does without them.");
    }
    for (const auto& [option, value] : *given) apply_value(*option, value);
    return command.run(observer);
  });
}

int run_guarded(const std::function<int(Observer&)>& work) {
  // Handlers, unlike SIG_IGN, are not inherited by the programs that we start. Writes then fail with an
  // errno.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  guard_mapped_files();
  TerminalObserver terminal("flamewright");
  try {
    return work(terminal);
  } catch (const ClosedPipe&) {
    return kExitSuccess;
  } catch (const Error& error) {
    terminal.fail(error.problem());
  } catch (const std::filesystem::filesystem_error& error) {
    terminal.fail(system_error(error.code().value(), error.path1(), "cannot be used").problem());
  } catch (const std::bad_alloc&) {
    terminal.fail({.what = "out of memory", .remedy = "Give it a smaller input, or more memory."});
  } catch (const std::exception& error) {
    terminal.fail({.what = error.what()});
  }
  return kExitError;
}

}  // namespace flamewright
