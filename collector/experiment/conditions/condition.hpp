#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/base/error.hpp"
#include "collector/experiment/plan/knobs.hpp"

// What the conditions of the host, the network and the process have in common.
namespace flamewright::lab {

// A step can't be set up on this machine. The place is the condition at fault, or "server".
class Unavailable : public Error {
 public:
  using Error::Error;
};

// Calls `apply` with the condition's value, if it has one. Any Error becomes an Unavailable that names it.
void if_set(const Knobs& knobs, const std::string& condition,
            const std::function<void(const std::string&)>& apply);

// The same for a condition that is true.
void if_true(const Knobs& knobs, const std::string& condition, const std::function<void()>& apply);

// The values of {cpus} and {half_cpus}.
Knobs cpu_counts();

// A list such as "0-2,5", or "first-half" or "second-half" of the CPUs that the lab may use.
std::vector<int> cpus_named(const std::string& text);

}  // namespace flamewright::lab
