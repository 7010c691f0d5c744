#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/settings/toml.hpp"
#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// A string, a number or a truth, or a list of them, as text.
Strings value_words(const toml::node& node);

const toml::table& as_table(const toml::node& node, std::string_view name);

struct KnobEntry {
  std::string name;
  const toml::node* node;
};

// In the order written, with `net.qdisc = …` under that whole name. With `ranges`, a table that is not a
// group of conditions is one entry.
std::vector<KnobEntry> knob_entries(const toml::node& node, std::string_view table_name, bool ranges = false);

// A table of a plan that may hold only `keys`. Each reader leaves its target alone when the key is absent.
class Section {
 public:
  Section(const toml::node& node, std::string name, const Strings& keys);

  const toml::node* find(std::string_view key) const { return table_.get(key); }
  const toml::node& require(std::string_view key) const;

  void read(std::string_view key, std::string& target) const;
  void read(std::string_view key, Strings& target) const;
  void read(std::string_view key, std::int64_t& target, std::int64_t least, std::int64_t most) const;
  void read(std::string_view key, bool& target) const;
  void read_choice(std::string_view key, std::string& target, const Strings& choices) const;
  void read_duration(std::string_view key, std::int64_t& target) const;

 private:
  const toml::table& table_;
  std::string name_;
};

}  // namespace flamewright::lab
