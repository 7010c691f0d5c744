#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/formats/load.hpp"
#include "analyzer/query/filter.hpp"

namespace flamewright {

// Which part of its inputs a command or the viewer looks at, and the one way in which they open them.
struct Selection {
  Filter filter;
  std::optional<TimeRange> period;  // timestamps, where the filter's times are offsets
  bool show_interpreter = false;    // else Filter::fold_interpreter is applied
  std::string format;               // as in ReadOptions

  // The files that `paths` stand for: directories and stores are expanded. No path at all is standard input.
  std::vector<std::string> files(const std::vector<std::string>& paths, Observer& observer) const;

  // The selected part of the sum of `files`.
  LoadedProfile load(const std::vector<std::string>& files, Observer& observer,
                     ReadOptions options = {}) const;

  // As load(), but sample by sample if the profile is of waits or of the heap, whose reports need times.
  Profile load_for_report(const std::vector<std::string>& files, Observer& observer) const;

  // Each file as a run of its own. Slices that their store's agent has deleted meanwhile are left out with a
  // warning, which is also returned.
  using RunVisitor = std::function<void(const std::string& file, LoadedProfile run)>;
  std::optional<std::string> load_each(const std::vector<std::string>& files, Observer& observer,
                                       const ReadOptions& options, const RunVisitor& visit) const;
};

// For messages: the name of one input, or "3 files".
std::string name_inputs(const std::vector<std::string>& files);

}  // namespace flamewright
