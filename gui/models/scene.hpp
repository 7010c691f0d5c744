#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/query/pattern.hpp"
#include "analyzer/render/svg.hpp"
#include "gui/models/symbol.hpp"

namespace flamewright {
struct Change;
}

namespace flamewright::gui {

class Graph;

struct SceneRequest {
  SymbolPath zoom;
  double least_share = 0;
  bool by_module = false;
  std::optional<Pattern> search;
};

// A box with what it takes to paint it. Its views last as long as its Scene.
struct Tile {
  Box box;
  std::int64_t weight = 0;  // more than its width, for a caller of the zoomed frame
  std::string_view name;
  std::string_view module;
  FrameKind kind = FrameKind::user;
  BoxPaint paint;
  const Change* change = nullptr;  // in a diff
  bool matched = false;
  bool inlined = false;
};

// One picture of a graph: zoomed, and without the frames that are too thin to see. It never changes.
class Scene {
 public:
  // `tiles` come as lay_out() gives them, and the first `zoom_depth` + 1 are the root and the zoomed path.
  Scene(std::shared_ptr<const Graph> graph, std::vector<Tile> tiles, std::uint32_t zoom_depth,
        std::vector<LegendEntry> legend);

  const Graph& graph() const { return *graph_; }
  const std::vector<LegendEntry>& legend() const { return legend_; }
  std::uint32_t zoom_depth() const { return zoom_depth_; }
  std::uint32_t row_count() const { return static_cast<std::uint32_t>(rows_.size()) - 1; }
  // From left to right. Empty beyond the last row.
  std::span<const Tile* const> row(std::uint32_t depth) const;

  // Positions run from 0 at the left edge to 1 at the right.
  double position_of(std::int64_t x) const;
  const Tile* tile_at(std::uint32_t depth, double position) const;

  // Each is null when there is none.
  const Tile* parent(const Tile& tile) const;
  const Tile* widest_child(const Tile& tile) const;
  const Tile* beside(const Tile& tile, int step) const;
  const Tile* find(const SymbolPath& path) const;
  const Tile* widest(const Symbol& symbol) const;

  SymbolPath path_to(const Tile& tile) const;

  void write_svg(SvgOptions options, Sink& sink) const;

 private:
  std::span<const Tile* const> children(const Tile& tile) const;
  const Tile* covering(std::uint32_t depth, std::int64_t x) const;

  std::shared_ptr<const Graph> graph_;
  std::vector<Tile> tiles_;
  std::vector<const Tile*> by_row_;
  std::vector<std::size_t> rows_;  // where each starts in `by_row_`, then where the last ends
  std::uint32_t zoom_depth_;
  std::vector<LegendEntry> legend_;
};

using SharedScene = std::shared_ptr<const Scene>;

// Something that can be drawn as a flame graph. Threads may share it.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  virtual ~Graph() = default;

  // May take long. A zoom that the graph does not hold ends at the last caller that it does.
  virtual SharedScene draw(const SceneRequest& request) const = 0;
  // A tile's figures, such as "1,200 samples, 12.0%". Quick.
  virtual std::string describe(const Tile& tile) const = 0;
};

// The deepest node on the way that `path` takes.
NodeId follow_path(CallTree& tree, const SymbolPath& path);

// All but the root have yet to be given their colours.
std::vector<Tile> lay_out_tiles(CallTree& tree, NodeId zoom, const SceneRequest& request);

// By kind or by module. Returns the legend.
std::vector<LegendEntry> colour_tiles(std::vector<Tile>& tiles, CallTree& tree, bool by_module);

// "1,200 samples, 12.0%"
std::string describe_cost(std::int64_t weight, const WeightedStacks& stacks);

}  // namespace flamewright::gui
