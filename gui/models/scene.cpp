#include "gui/models/scene.hpp"

#include <algorithm>
#include <numeric>

#include "analyzer/query/costs.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/render/box_painter.hpp"
#include "gui/models/text.hpp"

namespace flamewright::gui {
namespace {

std::int64_t left_of(const Tile* tile) { return tile->box.x; }

}  // namespace

Scene::Scene(std::shared_ptr<const Graph> graph, std::vector<Tile> tiles, std::uint32_t zoom_depth,
             std::vector<LegendEntry> legend)
    : graph_(std::move(graph)),
      tiles_(std::move(tiles)),
      by_row_(tiles_.size()),
      rows_(1),
      zoom_depth_(zoom_depth),
      legend_(std::move(legend)) {
  for (const Tile& tile : tiles_) {
    if (rows_.size() < tile.box.depth + 2) rows_.resize(tile.box.depth + 2);
    ++rows_[tile.box.depth + 1];
  }
  std::partial_sum(rows_.begin(), rows_.end(), rows_.begin());
  std::vector<std::size_t> next = rows_;
  for (const Tile& tile : tiles_) by_row_[next[tile.box.depth]++] = &tile;
}

std::span<const Tile* const> Scene::row(std::uint32_t depth) const {
  if (depth >= row_count()) return {};
  return std::span(by_row_).subspan(rows_[depth], rows_[depth + 1] - rows_[depth]);
}

double Scene::position_of(std::int64_t x) const { return share_of(x, tiles_.front().box.width); }

const Tile* Scene::covering(std::uint32_t depth, std::int64_t x) const {
  const auto tiles = row(depth);
  const auto after = std::ranges::upper_bound(tiles, x, {}, left_of);
  if (after == tiles.begin()) return nullptr;
  const Tile* tile = *std::prev(after);
  return x - tile->box.x < tile->box.width ? tile : nullptr;
}

const Tile* Scene::tile_at(std::uint32_t depth, double position) const {
  if (position < 0 || position >= 1) return nullptr;
  return covering(depth, static_cast<std::int64_t>(position * static_cast<double>(tiles_.front().box.width)));
}

const Tile* Scene::parent(const Tile& tile) const {
  return tile.box.depth == 0 ? nullptr : covering(tile.box.depth - 1, tile.box.x);
}

std::span<const Tile* const> Scene::children(const Tile& tile) const {
  const auto tiles = row(tile.box.depth + 1);
  return {std::ranges::lower_bound(tiles, tile.box.x, {}, left_of),
          std::ranges::lower_bound(tiles, tile.box.x + tile.box.width, {}, left_of)};
}

const Tile* Scene::widest_child(const Tile& tile) const {
  const auto tiles = children(tile);
  return tiles.empty() ? nullptr
                       : std::ranges::max(tiles, {}, [](const Tile* child) { return child->box.width; });
}

const Tile* Scene::beside(const Tile& tile, int step) const {
  const auto tiles = row(tile.box.depth);
  const auto index = std::ranges::lower_bound(tiles, tile.box.x, {}, left_of) - tiles.begin() + step;
  return index >= 0 && index < std::ssize(tiles) ? tiles[index] : nullptr;
}

const Tile* Scene::find(const SymbolPath& path) const {
  const Tile* tile = &tiles_.front();
  for (const Symbol& step : path) {
    const auto tiles = children(*tile);
    const auto found =
        std::ranges::find_if(tiles, [&](const Tile* child) { return step.is(child->name, child->kind); });
    if (found == tiles.end()) return nullptr;
    tile = *found;
  }
  return tile;
}

const Tile* Scene::widest(const Symbol& symbol) const {
  const Tile* found = nullptr;
  for (const Tile& tile : tiles_) {
    if (symbol.is(tile.name, tile.kind) && (found == nullptr || tile.box.width > found->box.width))
      found = &tile;
  }
  return found;
}

SymbolPath Scene::path_to(const Tile& tile) const {
  SymbolPath path(tile.box.depth);
  for (const Tile* step = &tile; step->box.depth > 0; step = parent(*step))
    path[step->box.depth - 1] = {std::string(step->name), step->kind};
  return path;
}

void Scene::write_svg(SvgOptions options, Sink& sink) const {
  options.legend = legend_;
  std::vector<Box> boxes;
  boxes.reserve(tiles_.size());
  for (const Tile& tile : tiles_) boxes.push_back(tile.box);
  const auto look_of = [&](const Box& box) {
    const Tile* found = covering(box.depth, box.x);
    const Tile& tile = found != nullptr ? *found : tiles_.front();  // an empty profile's root covers nothing
    return FrameLook{.name = std::string(tile.name),
                     .label = tile.paint.mark + short_name(tile.name),
                     .details = graph_->describe(tile),
                     .kind = tile.kind,
                     .fill = tile.matched ? kMatchColour : tile.paint.fill,
                     .underline = tile.paint.underline};
  };
  flamewright::write_svg(boxes, look_of, options, sink);
}

NodeId follow_path(CallTree& tree, const SymbolPath& path) {
  NodeId node = NodeId::root;
  for (const Symbol& step : path) {
    const auto function = find_function(tree.functions(), step);
    const auto child = function ? tree.child(node, *function) : std::nullopt;
    if (!child) break;
    node = *child;
  }
  return node;
}

std::vector<Tile> lay_out_tiles(CallTree& tree, NodeId zoom, const SceneRequest& request) {
  const std::vector<Box> boxes = lay_out(tree, zoom, {.least_share = request.least_share});
  const Profile& profile = tree.profile();
  std::vector<Tile> tiles;
  tiles.reserve(boxes.size());
  tiles.push_back({boxes.front(), tree[NodeId::root].total, "all", {}, FrameKind::marker, {kRootColour}});
  for (const Box& box : std::span(boxes).subspan(1)) {
    const Function& function = tree.function(box.node_id());
    tiles.push_back({.box = box,
                     .weight = tree[box.node_id()].total,
                     .name = function.name,
                     .module = profile.string(profile.module(function.module).path),
                     .kind = function.kind,
                     .matched = request.search && request.search->matches(function.name),
                     .inlined = tree[box.node_id()].inlined});
  }
  return tiles;
}

std::vector<LegendEntry> colour_tiles(std::vector<Tile>& tiles, CallTree& tree, bool by_module) {
  BoxPainter painter(tree.profile(), by_module);
  for (Tile& tile : std::span(tiles).subspan(1))
    tile.paint.fill = painter.fill(tile.box, tree.function(tile.box.node_id()), tile.inlined);
  return painter.legend();
}

std::string describe_cost(std::int64_t weight, const WeightedStacks& stacks) {
  return format_value(weight, stacks.profile().metric(stacks.metric())) + ", " +
         format_share(share_of(weight, stacks.total()));
}

}  // namespace flamewright::gui
