#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/query/costs.hpp"
#include "analyzer/query/labels.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {

struct TopOptions {
  Grouping grouping = Grouping::function;
  Unsymbolized unsymbolized = Unsymbolized::apart;
  bool by_total = false;
  std::size_t limit = 0;  // 0 lists all
  bool short_names = false;
  std::size_t width = 0;

  std::size_t shown(std::size_t available) const {
    return limit == 0 ? available : std::min(available, limit);
  }
};

// Threads, processes or the values of a label, heaviest first. `heading` says which.
std::string groups_table(const Profile& profile, std::span<const SampleGroup> groups,
                         const std::string& heading, const TopOptions& options);
std::string groups_json(const Profile& profile, std::span<const SampleGroup> groups,
                        const TopOptions& options);

// The costliest functions, modules or lines of a profile, or the calls around one function.
class TopReport {
 public:
  TopReport(const Profile& profile, const TopOptions& options);

  std::string table() const;
  // The table, after what leads a profile of the heap or of waits. Functions that only waited are left out.
  std::string overview() const;
  std::string json() const;

  FunctionId find(const std::string& name) const {
    return choose_function(name, functions_, costs_, options_.by_total);
  }
  std::string calls_table(FunctionId function) const;
  std::string calls_json(FunctionId function) const;

 private:
  std::string label(FunctionId id) const;
  std::string module_of(FunctionId id) const;
  std::string amount(std::int64_t weight) const {
    return format_amount(weight, profile_.metric(stacks_.metric()));
  }
  std::string percent(std::int64_t weight) const;

  const Profile& profile_;
  TopOptions options_;
  WeightedStacks stacks_;
  FunctionTable functions_;
  std::vector<Cost> costs_;
  std::vector<FunctionId> ranked_;
};

}  // namespace flamewright
