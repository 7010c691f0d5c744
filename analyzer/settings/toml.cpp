#include "analyzer/settings/toml.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/spelling.hpp"

namespace flamewright {

toml::table parse_toml(std::string_view text, const std::string& path) {
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    throw Error(
        file_line(path, error.source().begin.line), fmt::format("is not TOML: {}", error.description()),
        "Check the quotes and brackets there. Text, durations and sizes go in quotes, as in \"10s\".");
  }
}

std::string place_of(const toml::node& node) {
  const toml::source_region& source = node.source();
  return source.path ? file_line(*source.path, source.begin.line) : std::string();
}

Error error_at(const toml::node& node, std::string what, std::string remedy) {
  return {place_of(node), std::move(what), std::move(remedy)};
}

void check_keys(const toml::table& table, std::string_view name, const std::vector<std::string>& keys) {
  for (const auto& [key, value] : table) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    throw error_at(value, fmt::format("'{}' is not a key of {}", key.str(), name),
                   fmt::format("{}Its keys are {}.", did_you_mean(key.str(), keys), fmt::join(keys, ", ")));
  }
}

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::to_string(real->get());
  throw error_at(node, "a string, a number, true or false belongs here");
}

}  // namespace flamewright
