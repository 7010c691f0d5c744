#include "collector/cli/config_file.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/spelling.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/console/program.hpp"
#include "analyzer/settings/toml.hpp"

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
           [&] { apply_value(option, fmt::format("{}={}", label.first.str(), scalar_text(label.second))); });
  }
}

void apply_setting(const Option& option, const toml::node& value) {
  if (option.value_name.empty()) {
    if (!value.is_boolean()) throw Error({}, "takes true or false");
    if (value.as_boolean()->get()) option.set({});
  } else if (option.repeatable && value.is_array()) {
    for (const toml::node& element : *value.as_array()) apply_value(option, scalar_text(element));
  } else {
    apply_value(option, scalar_text(value));
  }
}

}  // namespace

void apply_config_file(const std::string& path, std::span<const Option> options) {
  for (const auto& setting : parse_toml(read_text_file(path), path)) {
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
