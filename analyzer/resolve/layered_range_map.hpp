#pragma once

#include <algorithm>
#include <memory>

#include "analyzer/resolve/range_map.hpp"

namespace flamewright {

// A RangeMap whose copies share most of their memory, as forked processes share most of their mappings.
template <class Value>
class LayeredRangeMap {
 public:
  void assign(std::uint64_t start, std::uint64_t end, Value value) {
    own_.assign(start, end, std::move(value));
  }

  const Value* find(std::uint64_t address) const {
    const Value* value = own_.find(address);
    return value != nullptr || !shared_ ? value : shared_->find(address);
  }

  const Value* at_or_below(std::uint64_t address) const {
    const auto own = own_.at_or_below(address), shared = shared_ ? shared_->at_or_below(address) : own;
    return own.second != nullptr && own.first >= shared.first ? own.second : shared.second;
  }

  // A copy. Later changes to either map leave the other as it is.
  LayeredRangeMap share() {
    // Each copy costs the size of `own_`, and each merge the size of `shared_`, so this balances the two.
    if (own_.size() * own_.size() > (shared_ ? shared_->size() : 0)) {
      auto merged =
          shared_ ? std::make_shared<RangeMap<Value>>(*shared_) : std::make_shared<RangeMap<Value>>();
      merged->assign_all(own_);
      shared_ = std::move(merged);
      own_.clear();
    }
    return *this;
  }

  std::uint64_t highest_end() const {
    return std::max(own_.highest_end(), shared_ ? shared_->highest_end() : 0);
  }
  bool empty() const { return !shared_ && own_.size() == 0; }

 private:
  std::shared_ptr<const RangeMap<Value>> shared_;
  RangeMap<Value> own_;  // hides what it overlaps in `shared_`
};

}  // namespace flamewright
