#include "gui/models/profile_graph.hpp"

#include <algorithm>

#include "analyzer/query/source.hpp"

namespace flamewright::gui {
namespace {

constexpr std::size_t kListedBranches = 300;

}  // namespace

ProfileGraph::ProfileGraph(SharedAnalysis analysis, Direction direction)
    : analysis_(std::move(analysis)),
      direction_(direction),
      tree_(analysis_->stacks, analysis_->functions, direction) {}

SharedScene ProfileGraph::draw(const SceneRequest& request) const {
  const std::scoped_lock lock(tree_mutex_);
  const NodeId zoom = follow_path(tree_, request.zoom);
  std::vector<Tile> tiles = lay_out_tiles(tree_, zoom, request);
  std::vector<LegendEntry> legend = colour_tiles(tiles, tree_, request.by_module);
  return std::make_shared<Scene>(shared_from_this(), std::move(tiles), tree_[zoom].depth, std::move(legend));
}

std::string ProfileGraph::describe(const Tile& tile) const {
  return describe_cost(tile.weight, analysis_->stacks);
}

Symbol ProfileGraph::symbol_of(FunctionId id) const {
  const Function& function = analysis_->functions[id];
  return {std::string(function.name), function.kind};
}

std::vector<Branch> ProfileGraph::branches_of(NodeId node) const {
  const CallTree::Children children = tree_.children(node);
  std::vector<NodeId> nodes;
  nodes.reserve(children.count);
  for (std::size_t position = 0; position < children.count; ++position) nodes.push_back(children[position]);
  std::ranges::stable_sort(nodes, std::greater(), [&](NodeId id) { return tree_[id].total; });

  std::vector<Branch> branches;
  for (const NodeId id : nodes) {
    if (branches.size() < kListedBranches) {
      branches.push_back(
          {symbol_of(tree_[id].function), {tree_.self(id), tree_[id].total}, tree_[id].inlined});
      continue;
    }
    if (branches.size() == kListedBranches) branches.emplace_back();
    branches.back().cost.total += tree_[id].total;
    ++branches.back().unlisted;
  }
  return branches;
}

std::vector<std::vector<Branch>> ProfileGraph::branches_along(const SymbolPath& path) const {
  const std::scoped_lock lock(tree_mutex_);
  std::vector<std::vector<Branch>> levels{branches_of(NodeId::root)};
  for (const NodeId node : tree_.path_to(follow_path(tree_, path))) levels.push_back(branches_of(node));
  return levels;
}

SymbolPath ProfileGraph::heaviest_call(FunctionId function) const {
  SymbolPath path;
  std::vector<FrameId> frames;
  analysis_->profile->stacks().frames_of(heaviest_stack_of(function, analysis_->stacks, analysis_->functions),
                                         frames);
  for (const FrameId frame : frames) path.push_back(symbol_of(analysis_->functions.of(frame)));
  return path;
}

SymbolPath ProfileGraph::heavy_path(const std::optional<Symbol>& symbol) const {
  if (const auto function = symbol ? analysis_->find(*symbol) : std::nullopt)
    return direction_ == Direction::top_down ? heaviest_call(*function) : SymbolPath{*symbol};

  const std::scoped_lock lock(tree_mutex_);
  SymbolPath path;
  for (NodeId node = NodeId::root; direction_ == Direction::top_down;) {
    const CallTree::Children children = tree_.children(node);
    if (children.count == 0) break;
    node = children[0];
    for (std::size_t position = 1; position < children.count; ++position) {
      if (tree_[children[position]].total > tree_[node].total) node = children[position];
    }
    if (analysis_->share(tree_[node].total) < 0.1) break;
    path.push_back(symbol_of(tree_[node].function));
  }
  return path;
}

}  // namespace flamewright::gui
