#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analyzer/advise/rules.hpp"
#include "analyzer/query/function_table.hpp"

namespace flamewright {

// A symbol without what compilers, linkers and tools add to it: "tcp_ack.isra.0" and "free@GLIBC_2.2.5" lose
// their ends.
std::string_view plain_symbol(std::string_view name);

// Weighs rules in one profile, which must outlive it.
class RuleWeigher {
 public:
  RuleWeigher(const Profile& profile, const NameList& interruptions);

  const FunctionTable& functions() const { return functions_; }

  // Indexed by FunctionId.
  std::vector<bool> functions_among(const NameList& names) const;

  struct RuleCost {
    std::vector<double> by_function;  // at which it starts
    double samples = 0;               // that it rests on; infinite when the profile does not count them
  };
  // `weights` has one for each of the profile's rows.
  RuleCost weigh(const Rule& rule, std::span<const std::int64_t> weights, WaitClassifier& waits) const;

 private:
  // The part of one row that a rule counts.
  struct Charge {
    FunctionId function{};
    double part = 0;
  };
  struct StackState;

  std::vector<StackState> follow_stacks(const CostMatch& match) const;
  void charge_rows(const CostMatch& match, std::span<const std::int64_t> weights,
                   std::vector<Charge>& charges) const;

  const Profile& profile_;
  FunctionTable functions_;
  std::vector<bool> interrupts_;
};

}  // namespace flamewright
