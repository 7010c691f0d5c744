#include "collector/experiment/plan/knob_entries.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flamewright::lab {

std::vector<KnobEntry> knob_entries(const toml::node& node, std::string_view table_name, bool ranges) {
  std::vector<KnobEntry> entries;
  for (const auto& [key, value] : as_table(node, table_name)) {
    const bool conditions = key == "net" || key == "process" || key == "host";
    if (!value.is_table() || (ranges && !conditions)) {
      entries.push_back({std::string(key.str()), &value});
      continue;
    }
    for (const auto& [inner, setting] : *value.as_table()) {
      entries.push_back({fmt::format("{}.{}", key.str(), inner.str()), &setting});
    }
  }
  std::ranges::sort(entries, [](const KnobEntry& left, const KnobEntry& right) {
    return left.node->source().begin < right.node->source().begin;
  });
  return entries;
}

}  // namespace flamewright::lab
