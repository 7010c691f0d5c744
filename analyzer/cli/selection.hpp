#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/console/command.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/query/filter.hpp"

namespace flamewright {

// The part of its inputs that a command looks at, as chosen by the options that all commands share.
struct Selection {
  Filter filter;
  std::optional<TimeRange> period;  // --since and --until: timestamps, where the filter's times are offsets
  std::string format;               // --format

  // Adds those options, under a heading of their own. Add the command's own first.
  void add_options(Command& command);
  // All but --format, for a command that records its own inputs.
  void add_filter_options(Command& command);

  // The files that `paths` stand for. No path at all is standard input.
  std::vector<std::string> files(const std::vector<std::string>& paths, Observer& observer) const;

  // The selected part of the sum of `files`.
  LoadedProfile load(const std::vector<std::string>& files, Observer& observer,
                     RowDetail detail = RowDetail::summed) const;
};

}  // namespace flamewright
