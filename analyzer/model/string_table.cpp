#include "analyzer/model/string_table.hpp"

namespace flamewright {

StringId StringTable::intern(std::string_view text) {
  if (const auto known = find(text)) return *known;
  const auto id = static_cast<StringId>(views_.size());
  ids_.emplace(views_.emplace_back(storage_.emplace_front(text)), id);
  return id;
}

std::optional<StringId> StringTable::find(std::string_view text) const {
  const auto found = ids_.find(text);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace flamewright
