#include "analyzer/settings/section.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/time.hpp"

namespace flamewright {

Strings value_words(const toml::node& node) {
  if (!node.is_array()) return {scalar_text(node)};
  Strings words;
  for (const toml::node& element : *node.as_array()) words.push_back(scalar_text(element));
  return words;
}

const toml::table& as_table(const toml::node& node, std::string_view name) {
  if (!node.is_table()) throw error_at(node, fmt::format("{} must be a table", name));
  return *node.as_table();
}

Section::Section(const toml::node& node, std::string name, const Strings& keys)
    : table_(as_table(node, name)), name_(std::move(name)) {
  check_keys(table_, name_, keys);
}

const toml::node& Section::require(std::string_view key) const {
  if (const toml::node* node = find(key)) return *node;
  throw error_at(table_, fmt::format("{} lacks '{}'", name_, key), "The manual shows what it needs.");
}

void Section::read(std::string_view key, std::string& target) const {
  if (const toml::node* node = find(key)) target = scalar_text(*node);
}

void Section::read(std::string_view key, Strings& target) const {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  if (!node->is_array() || node->as_array()->empty()) {
    throw error_at(*node, fmt::format("'{}' must be a list of words", key),
                   R"(Write each word on its own, as in ["wrk", "-c", "64"]: no shell splits them.)");
  }
  target = value_words(*node);
}

void Section::read(std::string_view key, std::int64_t& target, std::int64_t least, std::int64_t most) const {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  target = node->is_integer() ? node->as_integer()->get() : least - 1;
  if (target < least || target > most) {
    throw error_at(*node, fmt::format("'{}' must be a whole number from {} to {}", key, least, most));
  }
}

void Section::read(std::string_view key, bool& target) const {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  if (!node->is_boolean()) throw error_at(*node, fmt::format("'{}' must be true or false", key));
  target = node->as_boolean()->get();
}

void Section::read(std::string_view key, std::optional<double>& target, double least, double most) const {
  const toml::node* node = find(key);
  if (node == nullptr) return;
  target = node->value<double>();
  if (!(target >= least && target <= most))
    throw error_at(*node, fmt::format("'{}' must be a number from {} to {}", key, least, most));
}

void Section::read_choice(std::string_view key, std::string& target, const Strings& choices) const {
  read(key, target);
  if (find(key) != nullptr && std::ranges::count(choices, target) == 0) {
    throw error_at(require(key),
                   fmt::format(R"('{}' must be "{}" or "{}")", key,
                               fmt::join(choices.begin(), choices.end() - 1, R"(", ")"), choices.back()));
  }
}

void Section::read_duration(std::string_view key, std::int64_t& target) const {
  if (const toml::node* node = find(key))
    target = at_line_of(*node, [&] { return parse_duration(scalar_text(*node)); });
}

}  // namespace flamewright
