#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analyzer/diff/comparison.hpp"

namespace flamewright {

struct RunCollector;

struct CompareOptions {
  std::optional<Basis> basis;        // by default `work` where every run tells it, else `share`
  std::optional<double> fail_above;  // points; sets Comparison::gate
  bool gate_single_runs = false;     // lets unconfirmed changes fail the gate
  bool slices = false;  // the runs are an agent's slices, which are by default compared by the second
};

// Compares two sets of runs by their default metrics. A profile need not outlive add(), so only one need be
// in memory at a time.
class Comparer {
 public:
  Comparer();
  Comparer(const Comparer&) = delete;
  Comparer& operator=(const Comparer&) = delete;
  ~Comparer();

  // All of the base's runs come first. `name` is for messages and reports. Throws Error when the run does
  // not measure what the others of its side do.
  void add(Side side, const Profile& run, const std::string& name);

  // Throws Error when a side has no samples, or the runs lack what the chosen basis needs.
  Comparison finish(const CompareOptions& options = {}) &&;

 private:
  std::unique_ptr<RunCollector> collector_;
};

}  // namespace flamewright
