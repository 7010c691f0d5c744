#include "analyzer/resolve/symbols/symbol_prefetcher.hpp"

#include <chrono>

namespace flamewright {

void SymbolPrefetcher::prefetch(const CodeSources& sources) {
  const bool busy =
      loading_.valid() && loading_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
  if (busy || started_ == sources.size()) return;
  CodeSources fresh(sources.begin() + static_cast<std::ptrdiff_t>(started_), sources.end());
  started_ = sources.size();
  loading_ = std::async(std::launch::async | std::launch::deferred, [this, fresh = std::move(fresh)] {
    for (const auto& source : fresh) {
      if (source && source->prefetch(holding_dwarf_ < kMostDwarfAtOnce)) ++holding_dwarf_;
    }
  });
}

void SymbolPrefetcher::finish() {
  if (loading_.valid()) loading_.get();
  started_ = holding_dwarf_ = 0;
}

}  // namespace flamewright
