#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <future>
#include <mutex>

#include "analyzer/resolve/code_source.hpp"

namespace flamewright {

// Loads symbols on another thread while samples are still being unwound.
class SymbolPrefetcher {
 public:
  // Adds to the work. A source that was given before is passed over.
  void prefetch(const std::shared_ptr<CodeSource>& source);
  // After this, the sources may be asked to symbolize.
  void finish();

 private:
  void load_waiting();

  absl::flat_hash_set<std::shared_ptr<CodeSource>> known_;
  std::size_t holding_dwarf_ = 0;
  std::mutex mutex_;  // for the next two
  std::deque<CodeSource*> waiting_;
  bool is_loading_ = false;
  std::future<void> loading_;
};

}  // namespace flamewright
