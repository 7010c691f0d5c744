#include "collector/experiment/conditions/condition.hpp"

#include <algorithm>

#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {

void if_set(const Knobs& knobs, const std::string& condition,
            const std::function<void(const std::string&)>& apply) {
  try {
    if (const std::string value = knob_text(knobs, condition); !value.empty()) apply(value);
  } catch (const Error& error) {
    const Problem& problem = error.problem();
    throw Unavailable(condition, Problem{problem.where, problem.what}.describe(), problem.remedy);
  }
}

void if_true(const Knobs& knobs, const std::string& condition, const std::function<void()>& apply) {
  if_set(knobs, condition, [&](const std::string& value) {
    if (value == "true") apply();
  });
}

Knobs cpu_counts() {
  const std::size_t cpus = cpus_of(0).size();
  return {{"cpus", {std::to_string(cpus)}}, {"half_cpus", {std::to_string((cpus + 1) / 2)}}};
}

std::vector<int> cpus_named(const std::string& text) {
  if (!text.ends_with("-half")) return parse_cpu_list(text);
  const std::vector<int> all = cpus_of(0);
  const auto middle = all.begin() + std::ssize(all) / 2;
  if (text == "second-half") return {middle, all.end()};
  return {all.begin(), std::max(middle, all.begin() + 1)};
}

}  // namespace flamewright::lab
