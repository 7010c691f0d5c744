#include "collector/cli/config_file.hpp"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>

#include "analyzer/base/spelling.hpp"
#include "analyzer/base/subprocess.hpp"
#include "analyzer/console/program.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kLabelsKey = "labels";

std::string key_of(const Option& option) {
  const std::string name = option.names.substr(option.names.find("--") + 2);
  return name == "label" ? std::string(kLabelsKey) : absl::StrReplaceAll(name, {{"-", "_"}});
}

const Option& option_for(const std::string& key, std::span<const Option> options) {
  std::vector<std::string> keys;
  for (const Option& option : options) {
    keys.push_back(key_of(option));
    if (keys.back() == key) return option;
  }
  throw Error({}, fmt::format("'{}' is not a setting", key),
              did_you_mean(key, keys) + "The settings are the options in --help, with '_' for '-'.");
}

std::string text_of(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return std::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
  throw Error({}, "takes a string or a number");
}

// Runs `work`, placing its errors at the key.
template <class Work>
void at_key(const std::string& path, const toml::key& key, bool named, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    const Problem& problem = error.problem();
    if (problem.where.starts_with(path + ":")) throw;
    throw Error(file_line(path, key.source().begin.line),
                named ? fmt::format("{}: {}", key.str(), problem.what) : problem.what, problem.remedy);
  }
}

void apply_labels(const std::string& path, const Option& option, const toml::node& labels) {
  if (!labels.is_table()) throw Error({}, "must be a table", "Write [labels], then a line for each.");
  for (const auto& label : *labels.as_table()) {
    at_key(path, label.first, true,
           [&] { apply_value(option, fmt::format("{}={}", label.first.str(), text_of(label.second))); });
  }
}

void apply_setting(const Option& option, const toml::node& value) {
  if (option.value_name.empty()) {
    if (!value.is_boolean()) throw Error({}, "takes true or false");
    if (value.as_boolean()->get()) option.set({});
  } else if (option.repeatable && value.is_array()) {
    for (const toml::node& element : *value.as_array()) apply_value(option, text_of(element));
  } else {
    apply_value(option, text_of(value));
  }
}

toml::table parse_config(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error(errno, path, "can't be read", "Give --config a TOML file.");
  try {
    return toml::parse(read_to_end(file.get()));
  } catch (const toml::parse_error& error) {
    throw Error(file_line(path, error.source().begin.line),
                fmt::format("is not TOML: {}", error.description()),
                "Durations and sizes go in quotes, as in slice = \"10s\".");
  }
}

}  // namespace

void apply_config_file(const std::string& path, std::span<const Option> options) {
  for (const auto& setting : parse_config(path)) {
    const std::string key = absl::StrReplaceAll(std::string(setting.first.str()), {{"-", "_"}});
    const Option* option = nullptr;
    at_key(path, setting.first, false, [&] { option = &option_for(key, options); });
    at_key(path, setting.first, true, [&] {
      key == kLabelsKey ? apply_labels(path, *option, setting.second)
                        : apply_setting(*option, setting.second);
    });
  }
}

}  // namespace flamewright
