#pragma once

#include <string>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/base/output.hpp"

// What inferno-collapse-perf and inferno-diff-folded write. docs/inferno.md lists where we differ.
namespace flamewright {

struct CollapseOptions {
  bool addresses = false;  // in the names of frames without a symbol
  bool mark_jit = false;
  bool mark_kernel = false;
  bool with_pid = false;
  bool with_tid = false;
  std::string event;                    // the first when empty
  std::vector<std::string> skip_after;  // functions whose callers are left out
  unsigned threads = 0;
};

void collapse(const std::string& path, const CollapseOptions& options, Observer& observer, Sink& sink);

struct DiffFoldedOptions {
  bool normalize = false;  // scales the first column to the total of the second
  bool strip_hex = false;  // "0x7f10" becomes "0x..."
};

void diff_folded(const std::string& before, const std::string& after, const DiffFoldedOptions& options,
                 Observer& observer, Sink& sink);

}  // namespace flamewright
