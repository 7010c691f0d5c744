#pragma once

#include <map>
#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// A step's graphs as elements for an HTML page. Either may be empty.
struct InlineGraphs {
  std::string flame_graph, diff_graph;
};

// Reads each step's profiles. Writes its flame graph and its diff with the step before under graphs/, and
// notes in `results` their paths and the saving that `advise` predicted. Returns the graphs again, by step
// name.
std::map<std::string, InlineGraphs> study_profiles(const Plan& plan, const std::string& directory,
                                                   tuning::Results& results, Observer& observer);

}  // namespace flamewright::lab
