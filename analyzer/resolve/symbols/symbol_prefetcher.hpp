#pragma once

#include <future>

#include "analyzer/resolve/code_source.hpp"

namespace flamewright {

// Loads symbols on another thread while samples are still being unwound.
class SymbolPrefetcher {
 public:
  // `sources` may only grow between calls. Those that are new are started, unless others are still loading.
  void prefetch(const CodeSources& sources);
  // After this, the sources may be asked to symbolize, and the next call may give other ones.
  void finish();

 private:
  std::size_t started_ = 0;
  std::size_t holding_dwarf_ = 0;
  std::future<void> loading_;
};

}  // namespace flamewright
