#include "analyzer/advise/rule_cost.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>

#include "analyzer/query/pattern.hpp"

namespace flamewright {

std::string_view plain_symbol(std::string_view name) {
  if (const std::size_t tick = name.find('`'); tick != std::string_view::npos) name.remove_prefix(tick + 1);
  for (const std::string_view prefix : {"__pfx_", "__GI_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"@", "+0x", " ["}) name = name.substr(0, name.find(suffix));
  return without_compiler_suffixes(name);
}

struct RuleWeigher::StackState {
  enum class Counting : std::uint8_t { no, self, with_callees };

  FunctionId start{};               // where the counting began
  StackId subtree = StackId::root;  // the outermost frame that is among `under`, if there is one
  Counting counting = Counting::no;
  bool arrived = false;  // at a frame of `leading_to`
};

RuleWeigher::RuleWeigher(const Profile& profile, const NameList& interruptions)
    : profile_(profile), functions_(profile), interrupts_(functions_among(interruptions)) {}

std::vector<bool> RuleWeigher::functions_among(const NameList& names) const {
  std::vector<bool> among(functions_.size());
  if (names.empty()) return among;
  std::string choices;
  for (const std::string& name : names)
    choices += "|" + absl::StrReplaceAll(Pattern::containing(name), {{"\\*", ".*"}});
  const Pattern pattern("^(?:" + choices.substr(1) + ")$");
  for (std::size_t id = 0; id < among.size(); ++id) {
    const Function& function = functions_.all()[id];
    const std::string_view plain = plain_symbol(function.name);
    among[id] =
        is_code(function.kind) && function.kind != FrameKind::waker &&
        (pattern.matches(plain) || (plain.size() != function.name.size() && pattern.matches(function.name)));
  }
  return among;
}

// Empty when the profile has none of the frames that would count.
std::vector<RuleWeigher::StackState> RuleWeigher::follow_stacks(const CostMatch& match) const {
  using Counting = StackState::Counting;
  const std::vector<bool> whole = functions_among(match.frames);
  const std::vector<bool> alone = functions_among(match.self);
  if (std::count(whole.begin(), whole.end(), true) + std::count(alone.begin(), alone.end(), true) == 0)
    return {};
  const std::vector<bool> excepted = functions_among(match.except);
  const std::vector<bool> bases = functions_among(match.under);
  const std::vector<bool> goals = functions_among(match.leading_to);

  const StackTree& tree = profile_.stacks();
  std::vector<StackState> states(tree.size());
  for (std::size_t node = 1; node < states.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    const FunctionId function = functions_.of(tree.frame(stack));
    const std::size_t id = index_of(function);
    StackState state = states[index_of(tree.parent(stack))];
    // What was inlined into a function is part of its own cost.
    const bool inlined = profile_.frame(tree.frame(stack)).type.inlined;
    if ((state.counting == Counting::self && !inlined) || excepted[id] || interrupts_[id])
      state.counting = Counting::no;
    if (state.subtree == StackId::root && bases[id]) state.subtree = stack;
    const bool allowed = match.under.empty() || state.subtree != StackId::root;
    if (allowed && state.counting != Counting::with_callees && !excepted[id] && (whole[id] || alone[id])) {
      state.counting = whole[id] ? Counting::with_callees : Counting::self;
      state.start = function;
    }
    state.arrived = state.arrived || (allowed && goals[id]);
    states[node] = state;
  }
  return states;
}

void RuleWeigher::charge_rows(const CostMatch& match, std::span<const std::int64_t> weights,
                              std::vector<Charge>& charges) const {
  const std::vector<StackState> states = follow_stacks(match);
  if (states.empty()) return;
  const auto state_of = [&](std::size_t row) -> const StackState& {
    return states[index_of(profile_.row_stacks()[row])];
  };

  // A sample that fell in a wrapper does not show where the call was going. Its neighbours that got further
  // do.
  struct Traffic {
    double arrived = 0;
    double elsewhere = 0;
  };
  absl::flat_hash_map<StackId, Traffic> subtrees;
  for (std::size_t row = 0; row < weights.size() && !match.leading_to.empty(); ++row) {
    const StackState& state = state_of(row);
    if (state.arrived) {
      subtrees[state.subtree].arrived += static_cast<double>(weights[row]);
    } else if (state.counting == StackState::Counting::no) {
      subtrees[state.subtree].elsewhere += static_cast<double>(weights[row]);
    }
  }

  charges.resize(weights.size());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const StackState& state = state_of(row);
    if (state.counting == StackState::Counting::no) continue;
    double part = 1;
    if (!match.leading_to.empty() && !state.arrived) {
      const Traffic& traffic = subtrees[state.subtree];
      part = traffic.arrived == 0 ? 0 : traffic.arrived / (traffic.arrived + traffic.elsewhere);
    }
    if (part > charges[row].part) charges[row] = {state.start, part};
  }
}

RuleWeigher::RuleCost RuleWeigher::weigh(const Rule& rule, std::span<const std::int64_t> weights,
                                         WaitClassifier& waits) const {
  std::vector<Charge> charges;
  for (const CostMatch& match : rule.matches) charge_rows(match, weights, charges);
  for (std::size_t row = 0; row < weights.size() && !rule.waits_on.empty(); ++row) {
    if (weights[row] == 0) continue;
    charges.resize(weights.size());
    const WaitStack& wait = waits.of(profile_.row_stacks()[row]);
    if (std::ranges::count(rule.waits_on, wait.cause) != 0 && !wait.waiter.empty())
      charges[row] = {functions_.of(wait.waiter.front()), 1};
  }
  // Folded stacks don't say that their weights are counts, but mostly they are, and otherwise they are large.
  const Metric& metric = profile_.metric(profile_.default_metric());
  const bool is_count = metric.unit == kCountUnit && metric.scale == 0;
  const auto counts = metric.sample_count ? profile_.row_values(*metric.sample_count) : weights;
  RuleCost cost{std::vector<double>(functions_.size()), metric.sample_count || is_count ? 0 : INFINITY};
  for (std::size_t row = 0; row < charges.size(); ++row) {
    cost.by_function[index_of(charges[row].function)] +=
        charges[row].part * static_cast<double>(weights[row]);
    if (weights[row] > 0) cost.samples += charges[row].part * static_cast<double>(counts[row]);
  }
  return cost;
}

}  // namespace flamewright
