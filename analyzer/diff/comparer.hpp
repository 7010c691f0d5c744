#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analyzer/diff/comparison.hpp"

namespace flamewright {

struct CostMatrix;

// A directory of runs may have this one in it, with the off-CPU runs for add_waits().
inline constexpr std::string_view kWaitsDirectory = "waits";

// Compares two sets of runs by their default metrics. A profile need not outlive add(), so only one need be
// in memory at a time.
class Comparer {
 public:
  explicit Comparer(const CompareOptions& options = {});
  Comparer(const Comparer&) = delete;
  Comparer& operator=(const Comparer&) = delete;
  ~Comparer();

  // All of the base's runs come first. `name` is for messages and reports. Throws Error when the run does
  // not measure what the others of its side do.
  void add(Side side, const Profile& run, const std::string& name);
  // The same for the off-CPU runs that show where an added wait is.
  void add_waits(Side side, const Profile& run, const std::string& name);

  // Throws Error when a side has no samples, or the runs lack what the chosen basis needs.
  Comparison finish() &&;

 private:
  CompareOptions options_;
  std::unique_ptr<CostMatrix> costs_;
  std::unique_ptr<CostMatrix> waits_;
};

}  // namespace flamewright
