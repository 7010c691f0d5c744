#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/profile.hpp"

namespace flamewright {

// Tells the rows in which a thread was off the CPU. Such a row is timed at the start of its wait.
class Waits {
 public:
  explicit Waits(const Profile& profile);

  bool holds(std::size_t row) const {
    return all_ || (!stacks_.empty() && stacks_[index_of(profile_->row_stacks()[row])]);
  }
  // How long the row's wait lasted, in nanoseconds. 0 for other rows, and when the profile does not say.
  std::int64_t length(std::size_t row) const {
    return length_metric_ && holds(row) ? profile_->row_values(*length_metric_)[row] : 0;
  }
  std::optional<MetricId> length_metric() const { return length_metric_; }

 private:
  const Profile* profile_;
  bool all_;
  std::vector<bool> stacks_;
  std::optional<MetricId> length_metric_;
};

}  // namespace flamewright
