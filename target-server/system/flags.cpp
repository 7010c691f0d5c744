#include "target-server/system/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <csignal>
#include <stdexcept>

namespace flamewright::target {
namespace {

std::chrono::milliseconds parse_span(const std::string& text) {
  static const std::map<std::string_view, double> kUnits = {
      {"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
  double count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto unit = kUnits.find(rest);
  if (error != std::errc() || unit == kUnits.end() || !(count >= 0 && count * unit->second < 1e11)) {
    throw std::runtime_error(fmt::format("'{}' is not a time such as 10s, 250ms or 5m", text));
  }
  return std::chrono::milliseconds(std::llround(count * unit->second));
}

}  // namespace

std::int64_t integer_between(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || rest != text.end() || value < least || value > most) {
    throw std::runtime_error(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return value;
}

Flags::Flags(std::string program, std::string summary, std::string footer)
    : program_(std::move(program)), summary_(std::move(summary)), footer_(std::move(footer)) {}

void Flags::add(std::string names, std::string value_name, std::string help, Setter set) {
  flags_.push_back({std::move(names), std::move(value_name), std::move(help), std::move(set)});
}

void Flags::toggle(std::string names, std::string help, bool& target) {
  add(std::move(names), "", std::move(help),
      [&target](const std::string& text) { target = text != "false"; });
}

void Flags::integer(std::string names, const std::string& help, std::int64_t& target, std::int64_t least,
                    std::int64_t most) {
  add(std::move(names), "N", target < least ? help : fmt::format("{} (default: {})", help, target),
      [&target, least, most](const std::string& text) { target = integer_between(text, least, most); });
}

void Flags::duration(std::string names, const std::string& help, std::chrono::milliseconds& target) {
  add(std::move(names), "TIME", fmt::format("{} (default: {}s)", help, target.count() / 1e3),
      [&target](const std::string& text) { target = parse_span(text); });
}

void Flags::choice(std::string names, const std::string& help, std::string& target,
                   const std::vector<std::string>& allowed) {
  const std::string list = fmt::to_string(fmt::join(allowed, ", "));
  add(std::move(names), "NAME", fmt::format("{}: {} (default: {})", help, list, target),
      [&target, allowed, list](const std::string& text) {
        if (std::ranges::find(allowed, text) == allowed.end()) {
          throw std::runtime_error(fmt::format("'{}' is not one of {}", text, list));
        }
        target = text;
      });
}

bool Flags::parse(int argc, char** argv) const {
  CLI::App app(summary_, program_);
  app.set_help_flag("-h,--help", "Show this help");
  app.set_version_flag("-V,--version", "flamewright " FLAMEWRIGHT_VERSION, "Show the version");
  app.footer(footer_);
  for (const Flag& flag : flags_) {
    const auto set_all = [&flag](const CLI::results_t& values) {
      try {
        std::ranges::for_each(values, flag.set);
      } catch (const std::runtime_error& error) {
        throw CLI::ValidationError(flag.names.substr(flag.names.rfind(',') + 1), error.what());
      }
      return true;
    };
    if (!flag.names.starts_with('-')) {
      app.add_option(flag.names, set_all, flag.help)->required();
    } else if (flag.value_name.empty()) {
      app.add_flag_function(
          flag.names, [&flag](std::int64_t on) { flag.set(on > 0 ? "true" : "false"); }, flag.help);
    } else {
      app.add_option(flag.names, set_all, flag.help)->type_name(flag.value_name)->take_all();
    }
  }
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(fmt::format("{}\n'{} --help' lists the options.", error.what(), program_));
  }
}

int Flags::run(int argc, char** argv, const std::function<void()>& work) const {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (parse(argc, argv)) work();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: error: {}\n", program_, error.what());
    return 2;
  }
}

}  // namespace flamewright::target
