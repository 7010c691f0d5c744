#pragma once

#include <absl/container/flat_hash_map.h>

#include <forward_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/ids.hpp"

namespace flamewright {

// Each distinct string once. Views stay valid for the table's life, moves included.
class StringTable {
 public:
  StringTable() { intern({}); }
  explicit StringTable(const StringTable& other) {
    for (const std::string_view text : other.views_) intern(text);
  }
  StringTable(StringTable&&) = default;
  StringTable& operator=(StringTable&&) = default;

  StringId intern(std::string_view text);
  std::optional<StringId> find(std::string_view text) const;

  std::string_view operator[](StringId id) const { return views_[index_of(id)]; }
  std::size_t size() const { return views_.size(); }

 private:
  std::forward_list<std::string> storage_;
  std::vector<std::string_view> views_;
  absl::flat_hash_map<std::string_view, StringId> ids_;
};

}  // namespace flamewright
