#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/model/profile.hpp"
#include "analyzer/trend/trend.hpp"

namespace flamewright {

// The cost per second of profiles that follow each other, as a store's slices do.
class TimeTrend {
 public:
  // `expected` is how many will be added. Neighbours are summed to keep the points few.
  explicit TimeTrend(std::size_t expected);

  // In order of time. Throws Error when it does not say when it ran, or measures something else than the
  // first.
  void add(const Profile& profile, const std::string& name);
  Trend finish(std::string name) const;

 private:
  struct Period {
    std::int64_t start = 0;
    double seconds = 0, total = 0;
    absl::flat_hash_map<std::string, double> self;
  };

  std::vector<std::vector<double>> rates() const;
  // Per second, over the periods [begin, end).
  FunctionChanges functions_over(std::size_t begin, std::size_t end) const;

  std::size_t per_period_, added_ = 0;
  Metric metric_;
  std::vector<Period> periods_;
};

}  // namespace flamewright
