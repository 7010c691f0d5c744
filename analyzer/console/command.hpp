#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/observer.hpp"

// A command line as data, from which parsing, --help, man pages and completions all follow.
namespace flamewright {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitGateFailed = 1;
inline constexpr int kExitError = 2;

struct Option {
  std::string names;       // "-o,--output"; a positional argument is a bare word such as "FILE"
  std::string value_name;  // "FILE"; empty for a flag. FILE and DIR complete as paths
  std::string help;
  std::function<void(const std::string&)> set;  // called for each value given; may throw Error
  std::vector<std::string> choices;
  std::string default_text;
  std::string group;
  bool repeatable = false;
  bool mandatory = false;

  bool positional() const { return !names.starts_with('-'); }

  Option& one_of(std::vector<std::string> allowed);
  Option& required();
  Option& repeated();
};

// Options write into variables that must outlive the Command: keep them in a shared_ptr that `run` holds.
struct Command {
  std::string name;
  std::string summary;      // one line, no full stop
  std::string description;  // optional paragraphs for --help and the man page
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::function<int(Observer&)> run;
  // When set, everything after "--" goes here untouched.
  std::vector<std::string>* trailing_command = nullptr;
  // The heading under which options added from now on are listed.
  std::string current_group = "Options";

  // Each returns the new option, valid until the next is added. A variable's value is shown as the default.
  Option& flag(std::string names, std::string help, bool& target);
  Option& option(std::string names, std::string value_name, std::string help,
                 std::function<void(const std::string&)> set);
  Option& option(std::string names, std::string value_name, std::string help, std::string& target);
  Option& option(std::string names, std::string value_name, std::string help,
                 std::vector<std::string>& target);
  Option& integer(std::string names, std::string value_name, std::string help, std::int64_t& target,
                  std::int64_t least, std::int64_t most);
  Option& number(std::string names, std::string value_name, std::string help, double& target, double least,
                 double most);
  Option& duration(std::string names, std::string help, std::int64_t& nanoseconds);
};

// For options with their own `set`. Each throws Error.
std::int64_t parse_integer(const std::string& text, std::int64_t least, std::int64_t most);
double parse_number(const std::string& text, double least, double most);

}  // namespace flamewright
