#include "collector/cli/agent.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "analyzer/base/invoking_user.hpp"
#include "collector/agent/agent.hpp"
#include "collector/cli/capture_flags.hpp"
#include "collector/cli/config_file.hpp"
#include "collector/cli/signal_watch.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kShortestSlice = kNanosPerSecond / 10;
constexpr std::int64_t kLongestSlice = 3600 * kNanosPerSecond;

struct AgentArguments {
  AgentSettings settings;
  std::vector<Option> configurable;
};

// "500M", "1.5GiB", "64kB" or plain bytes. Each unit is 1,024 of the one before.
std::int64_t parse_size(const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text.substr(digits)));
  if (unit.ends_with('B')) unit.resize(unit.size() - (unit.size() == 3 && unit[1] == 'I' ? 2 : 1));
  const std::size_t power = unit.empty() ? 0 : std::string_view(" KMGT").find(unit);
  double number = 0;
  if (unit.size() > 1 || power == std::string::npos || !absl::SimpleAtod(text.substr(0, digits), &number) ||
      std::ldexp(number, 10 * static_cast<int>(power)) > 0x1p62) {
    throw Error({}, fmt::format("'{}' is not a size", text), "Write it like 500M or 2G.");
  }
  return std::llround(std::ldexp(number, 10 * static_cast<int>(power)));
}

Option& add_size_option(Command& command, std::string names, std::string help, std::int64_t& bytes) {
  return command.option(std::move(names), "SIZE", std::move(help),
                        [&bytes](const std::string& text) { bytes = parse_size(text); });
}

void add_store_options(Command& command, AgentSettings& settings) {
  command.current_group = "The store";
  command.option("--store", "DIR", "The directory of slices; it is created if missing", settings.store);
  const auto set_slice = [&settings](const std::string& text) {
    settings.slice = parse_duration(text);
    if (settings.slice < kShortestSlice || settings.slice > kLongestSlice) {
      throw Error({}, fmt::format("'{}' is not from 100ms to 1h", text));
    }
  };
  command.option("--slice", "DURATION", "The time that each file covers", set_slice).default_text = "10s";
  command.duration("--keep", "Delete slices older than this, or 0 for never", settings.retention.age)
      .default_text = "7d";
  add_size_option(command, "--keep-size", "Delete the oldest slices beyond this, or 0 for no limit",
                  settings.retention.bytes)
      .default_text = "1G";
  command.option("--service", "NAME", "The value of the label 'service'; by default the target's name",
                 [&settings](const std::string& name) {
                   settings.labels["service"] = name;
                   check_labels(settings.labels);
                 });
  add_label_flag(command, settings.labels);
  Option& label = command.options.back();
  label.set = [add = label.set, &settings](const std::string& pair) {
    add(pair);
    check_labels(settings.labels);
  };
}

void add_push_options(Command& command, PushSettings& push) {
  command.current_group = "Pushing";
  command.option("--push", "URL", "Send each slice to the server at this address", push.url);
  const auto set_server = [&push](const std::string& name) {
    push.server = name == "parca" ? PushServer::parca : PushServer::pyroscope;
  };
  command.option("--push-server", "KIND", "What it is", set_server)
      .one_of({"pyroscope", "parca"})
      .default_text = "pyroscope";
  command.option("--push-token-file", "FILE",
                 fmt::format("Read the bearer token from this file, instead of {}", kPushTokenVariable),
                 push.token_file);
  command.option("--push-user", "NAME", "Use basic authentication, with the token as the password",
                 push.user);
  command.option("--push-tenant", "NAME", "The value of the header X-Scope-OrgID", push.tenant);
  command.option("--push-ca-file", "FILE", "Trust these certificates in place of the system's", push.ca_file);
  const auto set_most_bytes = [&push](const std::string& text) {
    push.most_bytes = parse_size(text);
    if (push.most_bytes < 1024) throw Error({}, fmt::format("'{}' is less than 1K", text));
  };
  command.option("--push-max-size", "SIZE", "Split slices that are larger before compression", set_most_bytes)
      .default_text = "1M";
  command
      .option("--push-max-age", "DURATION", "Do not send older slices, or 0 for no limit",
              [&push](const std::string& text) { push.most_age = parse_duration(text); })
      .default_text = "1h for Pyroscope, 0 for Parca";
}

int run_agent_command(const AgentSettings& settings) {
  if (count_target_kinds(settings.targets) != 1) {
    throw Error({}, "the agent takes one kind of target",
                "Give one of -p PID, --name NAME, --cgroup DIR and -a.");
  }
  if (settings.store.empty()) throw Error({}, "no store was given", "Name a directory with --store.");
  SignalWatch signals;
  const auto take_signal = [&signals] { return signals.next_stop().value_or(StopRequest{}).signal; };
  const AsRoot root;  // for sampling; the store and the pusher go back to the user's rights
  run_agent(settings, {.descriptor = signals.descriptor(), .take = take_signal});
  return kExitSuccess;
}

}  // namespace

Command agent_command() {
  const auto arguments = std::make_shared<AgentArguments>();
  AgentSettings& settings = arguments->settings;
  Command command{
      .name = "agent",
      .summary = "Profile continuously, into a directory of time slices",
      .description =
          "Every other command reads the store, also while the agent runs: choose a time with --since "
          "and --until.\nSIGTERM closes the open slice and ends the agent.",
      .examples =
          {"sudo flamewright agent --name nginx --store profiles",
           "flamewright flame profiles --since 15m -o recent.svg",
           "sudo flamewright agent -a --stay-root --store /var/lib/flamewright --push http://localhost:4040",
           "sudo flamewright agent --stay-root --config /etc/flamewright/agent.toml"},
      .run = [arguments](Observer&) { return run_agent_command(arguments->settings); }};
  // Options are set in the order in which they are declared, so flags have the last word.
  command.option(
      "-c,--config", "FILE", "Read settings from this TOML file; flags override it",
      [&options = arguments->configurable](const std::string& path) { apply_config_file(path, options); });
  command.option("--metrics-port", "PORT", "Serve Prometheus metrics on 127.0.0.1; 0 is any free port",
                 [&settings](const std::string& text) {
                   settings.metrics_port = static_cast<std::uint16_t>(parse_integer(text, 0, 65'535));
                 });
  add_target_flags(command, settings.targets);
  add_store_options(command, settings);
  add_push_options(command, settings.push);
  add_capture_flags(command, settings.capture);
  std::erase_if(command.options, [](const Option& option) { return option.names == "--no-lines"; });
  command.option("--lines", {}, "Look up inlined calls, files and lines, at a cost in time and memory",
                 [&settings](const std::string&) { settings.capture.without_lines = false; });
  arguments->configurable.assign(command.options.begin() + 1, command.options.end());
  return command;
}

}  // namespace flamewright
