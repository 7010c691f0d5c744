#pragma once

#include <string>
#include <vector>

#include "analyzer/advise/rules.hpp"
#include "analyzer/model/profile.hpp"

namespace flamewright {

// A function at which a rule's cost starts.
struct CostSource {
  std::string function;  // as the profile names it
  bool kernel = false;
  double share = 0;
};

// Shares run from 0 to 1. They are of the time that CPUs were busy or, for a rule on waiting, of the time off
// them. Those of a rule on the heap are of the live bytes or of the calls.
struct Finding {
  Rule rule;
  double share = 0;
  std::vector<CostSource> evidence;  // heaviest first
  // The rule's settings as they are now, "name: value". Empty unless this machine made the recording.
  std::vector<std::string> settings;

  bool is_minor() const;  // under 1%

  // How much more work the same CPUs could do, were all of this cost gone: 0.25 is a quarter more.
  // 0 for a rule on waiting, which frees no CPU, and infinite when the cost is all that there is.
  double most_throughput_gain() const;
};

struct Advice {
  std::vector<Finding> findings;   // greatest part of the profile first. A sample may count towards several
  std::vector<std::string> notes;  // sentences on what limits the advice
};

// Judges the default metric.
Advice advise(const Profile& profile, const RuleSet& rules);

}  // namespace flamewright
