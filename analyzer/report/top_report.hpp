#pragma once

#include <string>
#include <vector>

#include "analyzer/query/costs.hpp"

namespace flamewright {

struct TopOptions {
  Grouping grouping = Grouping::function;
  bool by_total = false;
  std::size_t limit = 0;  // 0 lists all
  bool short_names = false;
  std::size_t width = 0;
};

// The costliest functions, modules or lines of a profile, or the calls around one function.
class TopReport {
 public:
  TopReport(const Profile& profile, const TopOptions& options);

  std::string table() const;
  std::string json() const;

  // The function of this name, else the costliest that matches it as a pattern. Throws Error when there is
  // none.
  FunctionId find(const std::string& name) const;
  std::string calls_table(FunctionId function) const;
  std::string calls_json(FunctionId function) const;

 private:
  std::string label(FunctionId id) const;
  std::string module_of(FunctionId id) const;
  std::string amount(std::int64_t weight) const;
  std::string percent(std::int64_t weight) const;
  std::string footnotes() const;
  std::size_t shown(std::size_t available) const;

  const Profile& profile_;
  TopOptions options_;
  WeightedStacks stacks_;
  FunctionTable functions_;
  std::vector<Cost> costs_;
  std::vector<FunctionId> ranked_;
};

}  // namespace flamewright
