#pragma once

#include <vector>

#include "analyzer/query/function_table.hpp"
#include "analyzer/query/pattern.hpp"
#include "analyzer/query/weighted_stacks.hpp"

// What functions cost. A sample counts once towards a total, however often recursion repeats the function.
namespace flamewright {

struct Cost {
  std::int64_t self = 0;
  std::int64_t total = 0;

  bool operator==(const Cost&) const = default;
};

// Adds up costs during a walk. A sample counts once towards a total, however often its stack has the key.
class CostTally {
 public:
  void enter(std::size_t key, std::int64_t weight) {
    if (key >= costs_.size()) {
      costs_.resize(key + 1);
      depths_.resize(key + 1);
    }
    if (depths_[key]++ == 0) costs_[key].total += weight;
  }
  void leave(std::size_t key, std::int64_t self = 0) {
    --depths_[key];
    costs_[key].self += self;
  }

  Cost operator[](std::size_t key) const { return key < costs_.size() ? costs_[key] : Cost{}; }

 private:
  std::vector<Cost> costs_;
  std::vector<std::uint32_t> depths_;
};

// Indexed by FunctionId.
std::vector<Cost> function_costs(const WeightedStacks& stacks, const FunctionTable& functions);

// The costliest function of this name, else the costliest that matches it as a pattern. Throws Error when
// there is none.
FunctionId choose_function(const std::string& name, const FunctionTable& functions,
                           std::span<const Cost> costs, bool by_total = false);

// `apart`, unless `name` is a "[module]" of the profile, which stands for all its functions without a symbol.
Unsymbolized unsymbolized_for(const Profile& profile, std::string_view name);

inline std::pair<std::int64_t, std::int64_t> rank_of(const Cost& cost, bool by_total) {
  return by_total ? std::pair(cost.total, cost.self) : std::pair(cost.self, cost.total);
}

struct Neighbour {
  FunctionId function{};
  std::int64_t weight = 0;  // of the samples that hold this call
};

// Heaviest first.
struct Neighbours {
  std::vector<Neighbour> callers;
  std::vector<Neighbour> callees;
};

Neighbours neighbours_of(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions);

// Indexed by FunctionId.
std::vector<bool> matching_functions(const FunctionTable& functions, const Pattern& pattern);

// The weight of the samples that hold at least one of the `chosen` functions.
std::int64_t weight_holding(const std::vector<bool>& chosen, const WeightedStacks& stacks,
                            const FunctionTable& functions);

// From 0 to 1; 0 when the total is.
double share_of(std::int64_t part, std::int64_t total);

}  // namespace flamewright
