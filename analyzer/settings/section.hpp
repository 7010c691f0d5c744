#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/base/text.hpp"
#include "analyzer/settings/toml.hpp"

namespace flamewright {

// A string, a number or a truth, or a list of them, as text.
Strings value_words(const toml::node& node);

const toml::table& as_table(const toml::node& node, std::string_view name);

// A table that may hold only `keys`. Each reader leaves its target alone when the key is absent.
class Section {
 public:
  Section(const toml::node& node, std::string name, const Strings& keys);

  const toml::node* find(std::string_view key) const { return table_.get(key); }
  const toml::node& require(std::string_view key) const;

  void read(std::string_view key, std::string& target) const;
  void read(std::string_view key, Strings& target) const;
  void read(std::string_view key, std::int64_t& target, std::int64_t least, std::int64_t most) const;
  void read(std::string_view key, bool& target) const;
  void read(std::string_view key, std::optional<double>& target, double least, double most) const;
  void read_choice(std::string_view key, std::string& target, const Strings& choices) const;
  void read_duration(std::string_view key, std::int64_t& target) const;

 private:
  const toml::table& table_;
  std::string name_;
};

}  // namespace flamewright
