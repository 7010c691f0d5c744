#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/query/costs.hpp"
#include "gui/models/symbol.hpp"

namespace flamewright::gui {

using SharedProfile = std::shared_ptr<const Profile>;

// A profile with the tables that every view of it needs. Threads may share it.
struct Analysis {
  explicit Analysis(SharedProfile source)
      : profile(std::move(source)),
        stacks(*profile),
        functions(*profile, Grouping::function, Unsymbolized::apart) {}

  const Metric& metric() const { return profile->metric(stacks.metric()); }
  double share(std::int64_t weight) const { return share_of(weight, stacks.total()); }
  std::optional<FunctionId> find(const Symbol& symbol) const { return find_function(functions, symbol); }
  std::string_view module_path(const Function& function) const {
    return profile->string(profile->module(function.module).path);
  }

  // Worked out by the first to ask, which must not be the UI thread.
  const std::vector<Cost>& costs() const {
    std::call_once(costs_made_, [this] { costs_ = function_costs(stacks, functions); });
    return costs_;
  }

  const SharedProfile profile;
  const WeightedStacks stacks;
  const FunctionTable functions;

 private:
  mutable std::once_flag costs_made_;
  mutable std::vector<Cost> costs_;
};

using SharedAnalysis = std::shared_ptr<const Analysis>;

}  // namespace flamewright::gui
