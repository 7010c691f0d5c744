#include "analyzer/render/drawing.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <string>

namespace flamewright {
namespace {

// A folded line goes on with a space after its last frame, and with a semicolon after any other.
void sort_as_text(std::vector<NodeId>& nodes, CallTree& tree, double least_width) {
  std::vector<std::pair<std::string, NodeId>> keyed;
  for (const NodeId node : nodes) {
    const Function& function = tree.function(node);
    const bool last = static_cast<double>(tree[node].total) >= least_width && tree.children(node).count == 0;
    keyed.emplace_back(fmt::format("{}{}{}", function.name, kind_suffix(function.kind), last ? ' ' : ';'),
                       node);
  }
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, nodes.begin(), [](const auto& entry) { return entry.second; });
}

// Boxes come before their children, so the last box seen a row below is a box's parent.
void add_self_changes(Drawing& drawing, CallTree& after, CallTree& before) {
  std::vector<std::optional<NodeId>> path;
  for (std::size_t place = 0; place < drawing.boxes.size(); ++place) {
    const Box& box = drawing.boxes[place];
    path.resize(box.depth);
    std::optional<NodeId> twin;
    if (path.empty()) {
      twin = NodeId::root;
    } else if (path.back()) {
      twin = before.child(*path.back(), after[box.node_id()].function);
    }
    path.push_back(twin);
    drawing.items[place].self_change = after.self(box.node_id()) - (twin ? before.self(*twin) : 0);
  }
}

Drawing arrange_merged(const Profile& profile, const FunctionTable& functions, const FlameOptions& options,
                       std::int64_t total) {
  const WeightedStacks stacks(profile);
  CallTree tree(stacks, functions, options.direction);
  const bool as_text = options.arrangement == Arrangement::as_sorted_text;
  const double least_width = options.least_share * static_cast<double>(total);
  Drawing drawing;
  std::vector<NodeId> children;
  const auto for_each_child = [&](std::uint32_t node, const auto& visit) {
    const CallTree::Children range = tree.children(static_cast<NodeId>(node));
    children.clear();
    for (std::size_t position = 0; position < range.count; ++position) children.push_back(range[position]);
    if (as_text) sort_as_text(children, tree, least_width);
    for (const NodeId child : children) {
      if (static_cast<double>(tree[child].total) < least_width) drawing.left_out += tree[child].total;
      visit(static_cast<std::uint32_t>(child), tree[child].total);
    }
  };
  drawing.boxes = lay_out(std::array{static_cast<std::uint32_t>(NodeId::root)}, total,
                          {.least_share = options.least_share, .self_first = as_text}, for_each_child);

  for (const Box& box : drawing.boxes) drawing.items.push_back({tree[box.node_id()].function});
  if (options.before) {
    const WeightedStacks stacks_before(profile, *options.before);
    CallTree tree_before(stacks_before, functions, options.direction);
    add_self_changes(drawing, tree, tree_before);
  }
  for (std::uint32_t place = 0; place < drawing.boxes.size(); ++place) drawing.boxes[place].node = place;
  return drawing;
}

std::vector<std::size_t> rows_left_to_right(const Profile& profile, Arrangement arrangement) {
  std::vector<std::size_t> rows(profile.row_count());
  std::iota(rows.begin(), rows.end(), 0);
  if (arrangement == Arrangement::last_row_first) std::ranges::reverse(rows);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) {
    return std::pair(profile.row_threads()[row], profile.has_times() ? profile.row_times()[row] : 0);
  });
  return rows;
}

// Sweeps from left to right, keeping a box open for as long as stacks go on holding it.
class ChartBuilder {
 public:
  ChartBuilder(std::int64_t total, double least_share)
      : least_width_(least_share * static_cast<double>(total)), drawing_{{{.width = total}}, {{}}} {}

  void add(std::span<const FunctionId> stack, std::int64_t weight, std::int64_t change) {
    std::size_t shared = 0;
    while (shared < std::min(open_.size(), stack.size()) && open_[shared].item.function == stack[shared])
      ++shared;
    close_above(shared);
    for (const FunctionId function : stack.subspan(shared)) open_.push_back({{function}, x_});
    if (!open_.empty()) open_.back().item.self_change += change;
    x_ += weight;
  }

  Drawing finish() && {
    close_above(0);
    std::ranges::sort(drawing_.boxes, {}, [](const Box& box) { return std::pair(box.x, box.depth); });
    return std::move(drawing_);
  }

 private:
  struct OpenBox {
    Drawing::Item item;
    std::int64_t x = 0;
    std::int64_t left_out = 0;
  };

  void close_above(std::size_t depth) {
    while (open_.size() > depth) {
      const OpenBox box = open_.back();
      const std::int64_t width = x_ - box.x;
      const bool drawn = static_cast<double>(width) >= least_width_;
      if (drawn) {
        drawing_.boxes.push_back({static_cast<std::uint32_t>(drawing_.items.size()),
                                  static_cast<std::uint32_t>(open_.size()), box.x, width});
        drawing_.items.push_back(box.item);
      }
      open_.pop_back();
      (open_.empty() ? drawing_.left_out : open_.back().left_out) += drawn ? box.left_out : width;
    }
  }

  double least_width_;
  Drawing drawing_;
  std::vector<OpenBox> open_;
  std::int64_t x_ = 0;
};

Drawing arrange_chart(const Profile& profile, const FunctionTable& functions, const FlameOptions& options,
                      std::int64_t total) {
  const auto weights = profile.row_values(profile.default_metric());
  const auto weights_before = profile.row_values(options.before.value_or(profile.default_metric()));
  ChartBuilder chart(total, options.least_share);
  std::vector<FrameId> frames;
  std::vector<FunctionId> stack;
  for (const std::size_t row : rows_left_to_right(profile, options.arrangement)) {
    if (weights[row] == 0) continue;
    profile.stacks().frames_of(profile.row_stacks()[row], frames);
    stack.resize(frames.size());
    std::ranges::transform(frames, stack.begin(), [&](FrameId frame) { return functions.of(frame); });
    if (options.direction == Direction::bottom_up) std::ranges::reverse(stack);
    chart.add(stack, weights[row], weights[row] - weights_before[row]);
  }
  return std::move(chart).finish();
}

}  // namespace

Drawing arrange(const Profile& profile, const FunctionTable& functions, const FlameOptions& options) {
  const std::int64_t total = std::max(options.least_total, profile.total(profile.default_metric()));
  const bool chart =
      options.arrangement == Arrangement::in_time || options.arrangement == Arrangement::last_row_first;
  return (chart ? arrange_chart : arrange_merged)(profile, functions, options, total);
}

}  // namespace flamewright
