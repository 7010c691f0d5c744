#pragma once

#include "analyzer/settings/section.hpp"

namespace flamewright::lab {

struct KnobEntry {
  std::string name;
  const toml::node* node;
};

// In the order written, with `net.qdisc = …` under that whole name. With `ranges`, a table that is not a
// group of conditions is one entry.
std::vector<KnobEntry> knob_entries(const toml::node& node, std::string_view table_name, bool ranges = false);

}  // namespace flamewright::lab
