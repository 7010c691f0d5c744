#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

namespace flamewright {

// A value for each of some ranges of addresses. A new range takes over what it overlaps.
template <class Value>
class RangeMap {
 public:
  void assign(std::uint64_t start, std::uint64_t end, Value value) {
    if (start >= end) return;
    split_at(start);
    split_at(end);
    const auto after = ranges_.erase(ranges_.lower_bound(start), ranges_.lower_bound(end));
    ranges_.emplace_hint(after, start, Range{end, std::move(value)});
  }

  const Value* find(std::uint64_t address) const {
    auto range = ranges_.upper_bound(address);
    if (range == ranges_.begin()) return nullptr;
    --range;
    return address < range->second.end ? &range->second.value : nullptr;
  }

  // The start and value of the last range that starts at or below `address`. Null when there is none.
  std::pair<std::uint64_t, const Value*> at_or_below(std::uint64_t address) const {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return {};
    return {std::prev(after)->first, &std::prev(after)->second.value};
  }

  void assign_all(const RangeMap& other) {
    for (const auto& [start, range] : other.ranges_) assign(start, range.end, range.value);
  }

  std::uint64_t highest_end() const { return ranges_.empty() ? 0 : ranges_.rbegin()->second.end; }
  std::size_t size() const { return ranges_.size(); }
  void clear() { ranges_.clear(); }

 private:
  struct Range {
    std::uint64_t end;
    Value value;
  };

  void split_at(std::uint64_t address) {
    const auto after = ranges_.lower_bound(address);
    if (after == ranges_.begin()) return;
    Range& before = std::prev(after)->second;
    if (before.end <= address) return;
    ranges_.emplace_hint(after, address, before);
    before.end = address;
  }

  std::map<std::uint64_t, Range> ranges_;
};

}  // namespace flamewright
