#include "analyzer/formats/folded/folded_stacks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analyzer/formats/folded/folded.hpp"

namespace flamewright {
namespace {

// Walks a tree of labels in the order of its lines' bytes. A node's own line and the lines below it are
// separate steps, because "a.b" sorts between "a" and "a;b".
class SortedWalk {
 public:
  struct Step {
    std::uint32_t rank;
    StackId node;
    std::size_t path_size;  // of the text before the node's label
    bool descends;
  };

  SortedWalk(const StackTree& tree, const StringTable& labels)
      : tree_(tree), first_child_(tree.size()), next_sibling_(tree.size()) {
    for (std::size_t index = 1; index < tree.size(); ++index) {
      const auto node = static_cast<StackId>(index);
      next_sibling_[index] = std::exchange(first_child_[index_of(tree.parent(node))], node);
    }
    std::vector<std::string> keys;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      keys.emplace_back(labels[static_cast<StringId>(index)]);
      keys.push_back(keys.back() + ';');
    }
    std::vector<std::uint32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
    ranks_.resize(keys.size());
    for (std::uint32_t rank = 0; rank < order.size(); ++rank) ranks_[order[rank]] = rank;
  }

  template <class HasLine>
  void descend(StackId parent, std::size_t path_size, const HasLine& has_line) {
    const auto first = std::ssize(steps_);
    for (StackId node = first_child_[index_of(parent)]; node != StackId::root;
         node = next_sibling_[index_of(node)]) {
      const std::size_t key = 2 * index_of(tree_.frame(node));
      if (has_line(node)) steps_.push_back({ranks_[key], node, path_size, false});
      if (first_child_[index_of(node)] != StackId::root)
        steps_.push_back({ranks_[key + 1], node, path_size, true});
    }
    if (std::ssize(steps_) - first < 2) return;
    std::sort(steps_.begin() + first, steps_.end(),
              [](const Step& a, const Step& b) { return a.rank > b.rank; });
  }

  bool done() const { return steps_.empty(); }

  Step next() {
    const Step step = steps_.back();
    steps_.pop_back();
    return step;
  }

 private:
  const StackTree& tree_;
  std::vector<StackId> first_child_;
  std::vector<StackId> next_sibling_;
  std::vector<std::uint32_t> ranks_;  // of each label alone, and followed by ';'
  std::vector<Step> steps_;
};

}  // namespace

FrameId FoldedStacks::label(std::string text) {
  std::ranges::replace(text, ';', ':');
  std::ranges::replace(text, '\n', ' ');
  return static_cast<FrameId>(labels_.intern(text));
}

void FoldedStacks::add(StackId stack, std::size_t column, std::int64_t weight) {
  // A line needs a name, even for samples without a stack.
  if (stack == StackId::root) stack = tree_.child(stack, label(placeholder_name({})));
  if (index_of(stack) >= lines_.size()) lines_.resize(tree_.size());
  std::uint32_t& line = lines_[index_of(stack)];
  if (line == 0) {
    for (Column& each : columns_) each.weights.push_back(0);
    line = static_cast<std::uint32_t>(columns_.front().weights.size());
  }
  columns_[column].weights[line - 1] += weight;
}

void FoldedStacks::add_profile(const Profile& profile, std::size_t column,
                               const std::function<void(std::string&)>& rename) {
  std::vector<FrameId> labels;
  labels.reserve(profile.frames().size());
  for (const Frame& frame : profile.frames()) {
    std::string text = std::string(profile.string(frame.function)).append(kind_suffix(frame.kind()));
    if (rename) rename(text);
    labels.push_back(label(std::move(text)));
  }
  const StackTree& source = profile.stacks();
  std::vector<StackId> stacks(source.size());
  for (std::size_t index = 1; index < stacks.size(); ++index) {
    const auto node = static_cast<StackId>(index);
    stacks[index] = tree_.child(stacks[index_of(source.parent(node))], labels[index_of(source.frame(node))]);
  }
  set_scale(column, profile.metric(profile.default_metric()).scale);
  const auto weights = profile.row_values(profile.default_metric());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (keep_weightless_ || weights[row] != 0)
      add(stacks[index_of(profile.row_stacks()[row])], column, weights[row]);
  }
}

void FoldedStacks::append_weights(StackId stack, std::string& text) const {
  for (const Column& column : columns_) {
    text += ' ';
    text += format_decimal(column.weights[lines_[index_of(stack)] - 1], column.scale);
  }
}

void FoldedStacks::write(Sink& sink) && {
  tree_.seal();
  const auto listed = [this](StackId stack) { return has_line(stack); };
  SortedWalk walk(tree_, labels_);
  std::string path;
  for (walk.descend(StackId::root, 0, listed); !walk.done();) {
    const SortedWalk::Step step = walk.next();
    path.resize(step.path_size);
    path += labels_[static_cast<StringId>(tree_.frame(step.node))];
    if (step.descends) {
      path += ';';
      walk.descend(step.node, path.size(), listed);
    } else {
      append_weights(step.node, path);
      sink.write(path += '\n');
    }
  }
}

void write_folded(const Profile& profile, Sink& sink) {
  FoldedStacks stacks(1);
  stacks.add_profile(profile, 0);
  std::move(stacks).write(sink);
}

}  // namespace flamewright
