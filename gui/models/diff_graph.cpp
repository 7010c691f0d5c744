#include "gui/models/diff_graph.hpp"

#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_words.hpp"
#include "gui/models/diff_tables.hpp"

namespace flamewright::gui {
namespace {

std::vector<LegendEntry> colour_by_change(std::vector<Tile>& tiles, DiffTree& tree) {
  for (Tile& tile : std::span(tiles).subspan(1)) {
    tile.change = &tree.change(tile.box.node_id());
    tile.paint = paint_change(*tile.change, tile.kind);
  }
  return change_legend("may be noise");
}

}  // namespace

SharedScene DiffGraph::draw(const SceneRequest& request) const {
  const std::scoped_lock lock(tree_mutex_);
  const NodeId zoom = follow_path(tree_.tree(), request.zoom);
  std::vector<Tile> tiles = lay_out_tiles(tree_.tree(), zoom, request);
  std::vector<LegendEntry> legend = view_ == DiffView::both
                                        ? colour_by_change(tiles, tree_)
                                        : colour_tiles(tiles, tree_.tree(), request.by_module);
  return std::make_shared<Scene>(shared_from_this(), std::move(tiles), tree_.tree()[zoom].depth,
                                 std::move(legend));
}

std::string DiffGraph::describe(const Tile& tile) const {
  if (view_ != DiffView::both) return describe_cost(tile.weight, tree_.tree().stacks());
  return tile.change != nullptr ? describe_shift(*tile.change) : std::string(kDiffGraphKey);
}

}  // namespace flamewright::gui
