#include "collector/experiment/drive/candidates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "collector/experiment/search/space.hpp"

namespace flamewright::lab {
namespace {

// Each is named after its rule.
const std::vector<PlannedStep>& remedies() {
  static const std::vector<PlannedStep> steps = {
      {"seccomp", "Remove the seccomp filter.", {{"process.seccomp", {"false"}}}},
      {"netfilter",
       "Remove connection tracking and NAT.",
       {{"net.conntrack", {"false"}}, {"net.nat", {"false"}}}},
      {"mitigations",
       "Switch off the process's defences against speculative execution.",
       {{"process.speculation", {"unmitigated"}}}},
      {"audit", "Stop auditing system calls.", {{"host.audit", {"false"}}}},
      {"packet-socket", "Close the packet socket.", {{"net.packet_socket", {"false"}}}},
      {"qdisc", "Send without a queue.", {{"net.qdisc", {"noqueue"}}}},
      {"congestion-control", "Use the simplest congestion control.", {{"net.congestion_control", {"reno"}}}},
      {"gro", "Do not try to merge small packets.", {{"net.gro", {"false"}}}},
      {"interrupts", "Poll the device instead of waiting for its interrupts.", {{"host.busy_poll", {"1"}}}}};
  return steps;
}

bool includes(const Knobs& changes, const Knobs& part) { return with_changes(changes, part) == changes; }

std::vector<PlannedStep> listed_values(const Plan& plan) {
  constexpr int kValuesOfRange = 5;
  std::vector<PlannedStep> steps;
  const auto add = [&](const std::string& knob, const Strings& value) {
    const std::string name = fmt::format("{}={}", knob, fmt::join(value, " "));
    if (std::ranges::count(steps, name, &PlannedStep::name) == 0)
      steps.push_back({name, "", {{knob, value}}});
  };
  for (const std::string& knob : plan.swept) {
    for (const PlannedStep& step : plan.steps) add(knob, step.changes.at(knob));
  }
  for (const SearchedKnob& knob : plan.search ? plan.search->knobs : std::vector<SearchedKnob>()) {
    for (const Strings& choice : knob.choices) add(knob.name, choice);
    const Dimension range(knob);
    for (int index = 0; knob.choices.empty() && index < kValuesOfRange; ++index)
      add(knob.name, range.words_of(range.value_at(index / (kValuesOfRange - 1.0), range.wide() ? 1 : 0)));
  }
  return steps;
}

}  // namespace

Knobs start_of(const Plan& plan) {
  return plan.steps.empty() ? plan.knobs : with_changes(plan.knobs, plan.steps.front().changes);
}

std::vector<PlannedStep> candidates_of(const Plan& plan) {
  std::vector<PlannedStep> candidates = listed_values(plan);
  if (plan.swept.empty() && !plan.steps.empty()) candidates.assign(plan.steps.begin() + 1, plan.steps.end());
  for (PlannedStep remedy : remedies()) {
    remedy.rules = {remedy.name};
    bool covered = false;
    for (PlannedStep& candidate : candidates) {
      covered |= candidate.name == remedy.name || includes(candidate.changes, remedy.changes);
      const bool part_of_remedy = !candidate.changes.empty() && includes(remedy.changes, candidate.changes);
      if (part_of_remedy && candidate.rules.empty()) candidate.rules = remedy.rules;
    }
    const bool needs_namespace = remedy.changes.begin()->first.starts_with("net.");
    if (!covered && !(needs_namespace && plan.network == "host")) candidates.push_back(std::move(remedy));
  }
  return candidates;
}

Knobs changes_to(const Knobs& knobs, const PlannedStep& candidate) {
  // What the lab's own namespace and processes are like until a plan says otherwise.
  static const Knobs kUnset = {{"process.seccomp", {"false"}},
                               {"net.conntrack", {"false"}},
                               {"net.nat", {"false"}},
                               {"net.packet_socket", {"false"}},
                               {"net.qdisc", {"noqueue"}}};
  const Knobs present = with_changes(kUnset, knobs);
  Knobs changes = candidate.changes;
  std::erase_if(changes, [&](const auto& change) { return includes(present, {change}); });
  return changes;
}

bool needs_finding(const Plan& plan, const PlannedStep& candidate) {
  return std::ranges::count(remedies(), candidate.description, &PlannedStep::description) > 0 &&
         std::ranges::count(plan.steps, candidate.name, &PlannedStep::name) == 0 &&
         std::ranges::none_of(candidate.changes,
                              [&](const auto& it) { return start_of(plan).contains(it.first); });
}

bool weakens_security(const PlannedStep& candidate, const Knobs& changes) {
  static const Knobs kDefences = {{"process.seccomp", {"true"}},
                                  {"process.speculation", {"mitigated"}},
                                  {"net.conntrack", {"true"}},
                                  {"net.nat", {"true"}},
                                  {"host.audit", {"true"}}};
  return candidate.weakens_security || std::ranges::any_of(changes, [](const auto& change) {
           return kDefences.contains(change.first) && !includes(kDefences, {change});
         });
}

}  // namespace flamewright::lab
