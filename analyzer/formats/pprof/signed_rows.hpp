#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "analyzer/formats/reading.hpp"

namespace flamewright::pprof {

// The samples of a file with negative values, such as Go's heap?seconds=N or 'pprof -diff_base' write.
// A Profile has no negative weights. So each stack is summed first, and where its sum is below zero the
// amount goes to a metric of its own, "NAME decrease".
class SignedRows {
 public:
  // Throws Error on overflow.
  void add(StackId stack, ThreadId thread, LabelSetId labels, std::span<const std::int64_t> values);
  // Adds the rows, and the further metrics, to a builder that has the file's metrics and no rows.
  void finish(Reading& reading) const;

 private:
  struct Row {
    StackId stack;
    ThreadId thread;
    LabelSetId labels;  // none when its samples disagree
    std::vector<std::int64_t> sums;
  };

  std::vector<Row> rows_;
  absl::flat_hash_map<std::pair<StackId, ThreadId>, std::size_t> positions_;
};

}  // namespace flamewright::pprof
