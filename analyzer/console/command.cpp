#include "analyzer/console/command.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "analyzer/base/time.hpp"

namespace flamewright {

Option& Option::one_of(std::vector<std::string> allowed) {
  choices = std::move(allowed);
  return *this;
}

Option& Option::required() {
  mandatory = true;
  return *this;
}

Option& Option::repeated() {
  repeatable = true;
  return *this;
}

Option& Command::option(std::string names, std::string value_name, std::string help,
                        std::function<void(const std::string&)> set) {
  return options.emplace_back(Option{.names = std::move(names),
                                     .value_name = std::move(value_name),
                                     .help = std::move(help),
                                     .set = std::move(set),
                                     .group = current_group});
}

Option& Command::flag(std::string names, std::string help, bool& target) {
  return option(std::move(names), {}, std::move(help), [&target](const std::string&) { target = true; });
}

Option& Command::option(std::string names, std::string value_name, std::string help, std::string& target) {
  Option& added = option(std::move(names), std::move(value_name), std::move(help),
                         [&target](const std::string& value) { target = value; });
  added.default_text = target;
  return added;
}

Option& Command::option(std::string names, std::string value_name, std::string help,
                        std::vector<std::string>& target) {
  return option(std::move(names), std::move(value_name), std::move(help),
                [&target](const std::string& value) { target.push_back(value); })
      .repeated();
}

Option& Command::integer(std::string names, std::string value_name, std::string help, std::int64_t& target,
                         std::int64_t least, std::int64_t most) {
  Option& added = option(
      std::move(names), std::move(value_name), std::move(help),
      [&target, least, most](const std::string& value) { target = parse_integer(value, least, most); });
  if (target != 0) added.default_text = std::to_string(target);
  return added;
}

Option& Command::number(std::string names, std::string value_name, std::string help, double& target,
                        double least, double most) {
  Option& added =
      option(std::move(names), std::move(value_name), std::move(help),
             [&target, least, most](const std::string& value) { target = parse_number(value, least, most); });
  if (target != 0) added.default_text = fmt::format("{}", target);
  return added;
}

Option& Command::duration(std::string names, std::string help, std::int64_t& nanoseconds) {
  Option& added = option(std::move(names), "DURATION", std::move(help),
                         [&nanoseconds](const std::string& value) { nanoseconds = parse_duration(value); });
  if (nanoseconds != 0)
    added.default_text = fmt::format("{}s", static_cast<double>(nanoseconds) / kNanosPerSecond);
  return added;
}

std::int64_t parse_integer(const std::string& text, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= least && value <= most) return value;
  throw Error({}, fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

double parse_number(const std::string& text, double least, double most) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && value >= least && value <= most) return value;
  throw Error({}, fmt::format("'{}' is not a number from {} to {}", text, least, most));
}

}  // namespace flamewright
