#pragma once

#include <mutex>

#include "analyzer/diff/diff_tree.hpp"
#include "gui/models/scene.hpp"

namespace flamewright::gui {

// One side of a comparison, or both in one graph that is coloured by change. All three name functions alike,
// so that a zoom in one holds in the others.
class DiffGraph final : public Graph {
 public:
  DiffGraph(const Comparison& comparison, DiffView view) : view_(view), tree_(comparison, view) {}

  SharedScene draw(const SceneRequest& request) const override;
  std::string describe(const Tile& tile) const override;

 private:
  DiffView view_;
  mutable std::mutex tree_mutex_;
  mutable DiffTree tree_;  // grows as it is read
};

}  // namespace flamewright::gui
