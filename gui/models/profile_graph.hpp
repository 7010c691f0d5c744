#pragma once

#include <mutex>

#include "gui/models/analysis.hpp"
#include "gui/models/scene.hpp"

namespace flamewright::gui {

// One function in a call tree, or else the sum of `unlisted` light ones.
struct Branch {
  Symbol symbol;
  Cost cost;
  bool inlined = false;
  std::int64_t unlisted = 0;
};

// The call tree of one profile, in one direction.
class ProfileGraph final : public Graph {
 public:
  ProfileGraph(SharedAnalysis analysis, Direction direction);

  SharedScene draw(const SceneRequest& request) const override;
  std::string describe(const Tile& tile) const override;

  // These may take long too.
  // The branches of the root and of each function on `path`, heaviest first.
  std::vector<std::vector<Branch>> branches_along(const SymbolPath& path) const;
  // To a heavy call of `symbol`. Without one, down the heaviest branches while they hold a tenth of the
  // whole.
  SymbolPath heavy_path(const std::optional<Symbol>& symbol) const;

 private:
  std::vector<Branch> branches_of(NodeId node) const;
  Symbol symbol_of(FunctionId id) const;
  SymbolPath heaviest_call(FunctionId function) const;

  SharedAnalysis analysis_;
  Direction direction_;
  mutable std::mutex tree_mutex_;
  mutable CallTree tree_;  // grows as it is read
};

}  // namespace flamewright::gui
