#include "analyzer/resolve/symbols/symbol_prefetcher.hpp"

#include <utility>

namespace flamewright {

void SymbolPrefetcher::prefetch(const std::shared_ptr<CodeSource>& source) {
  if (!source || !known_.insert(source).second) return;
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(source.get());
    if (std::exchange(is_loading_, true)) return;
  }
  loading_ = std::async(std::launch::async | std::launch::deferred, &SymbolPrefetcher::load_waiting, this);
}

void SymbolPrefetcher::load_waiting() {
  std::unique_lock lock(mutex_);
  while (!waiting_.empty()) {
    CodeSource* const source = waiting_.front();
    waiting_.pop_front();
    lock.unlock();
    if (source->prefetch(holding_dwarf_ < kMostDwarfAtOnce)) ++holding_dwarf_;
    lock.lock();
  }
  is_loading_ = false;
}

void SymbolPrefetcher::finish() {
  if (loading_.valid()) loading_.get();
  known_.clear();
  holding_dwarf_ = 0;
}

}  // namespace flamewright
