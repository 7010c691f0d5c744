#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "analyzer/formats/folded/folded.hpp"

namespace flamewright {
namespace {

// A profile's stacks as folded text sees them: frames that are spelled alike are one.
class FoldedTree {
 public:
  FoldedTree(const Profile& profile, std::span<const MetricId> columns, bool keep_weightless)
      : profile_(profile), columns_(columns) {
    const std::vector<StackId> nodes = merge_stacks();
    line_of_.resize(tree_.size(), kNoLine);
    for (std::size_t row = 0; row < profile.row_count(); ++row) {
      if (!keep_weightless && profile.row_values(columns.front())[row] == 0) continue;
      std::uint32_t& line = line_of_[index_of(nodes[index_of(profile.row_stacks()[row])])];
      if (line == kNoLine) {
        line = static_cast<std::uint32_t>(weights_.size() / columns.size());
        weights_.resize(weights_.size() + columns.size());
      }
      for (std::size_t column = 0; column < columns.size(); ++column) {
        weights_[line * columns.size() + column] += profile.row_values(columns[column])[row];
      }
    }
    link_children();
    rank_labels();
  }

  void write(Sink& sink) {
    std::string path;
    push_children(StackId::root, 0);
    while (!visits_.empty()) {
      const Visit visit = visits_.back();
      visits_.pop_back();
      path.resize(visit.path_size);
      path += labels_[static_cast<StringId>(tree_.frame(visit.node))];
      if (visit.descend) {
        path += ';';
        push_children(visit.node, path.size());
        continue;
      }
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        path += ' ';
        path += format_decimal(weights_[line_of_[index_of(visit.node)] * columns_.size() + column],
                               profile_.metric(columns_[column]).scale);
      }
      path += '\n';
      sink.write(path);
    }
  }

 private:
  static constexpr std::uint32_t kNoLine = UINT32_MAX;

  // A node's own line and the lines below it are visited apart: "a.b" sorts between "a" and "a;b".
  struct Visit {
    std::uint32_t rank;
    StackId node;
    std::size_t path_size;
    bool descend;
  };

  // The tree's frames are numbers of labels.
  FrameId label(std::string_view name, FrameKind kind) {
    std::string text(name);
    std::ranges::replace(text, ';', ':');
    std::ranges::replace(text, '\n', ' ');
    return static_cast<FrameId>(labels_.intern(text.append(kind_suffix(kind))));
  }

  std::vector<StackId> merge_stacks() {
    std::vector<FrameId> labels;
    labels.reserve(profile_.frames().size());
    for (const Frame& frame : profile_.frames())
      labels.push_back(label(profile_.string(frame.function), frame.kind));
    const StackTree& stacks = profile_.stacks();
    std::vector<StackId> nodes(stacks.size());
    for (std::size_t index = 1; index < nodes.size(); ++index) {
      const auto stack = static_cast<StackId>(index);
      nodes[index] =
          tree_.child(nodes[index_of(stacks.parent(stack))], labels[index_of(stacks.frame(stack))]);
    }
    // A line needs a name, even for samples without a stack.
    nodes.front() = tree_.child(StackId::root, label(unnamed_function({}), FrameKind::user));
    tree_.seal();
    return nodes;
  }

  void link_children() {
    first_child_.resize(tree_.size());
    next_sibling_.resize(tree_.size());
    for (std::size_t index = 1; index < tree_.size(); ++index) {
      const auto node = static_cast<StackId>(index);
      next_sibling_[index] = std::exchange(first_child_[index_of(tree_.parent(node))], node);
    }
  }

  // Ranks each label alone, and followed by ';'.
  void rank_labels() {
    std::vector<std::string> keys;
    for (std::size_t index = 0; index < labels_.size(); ++index) {
      keys.emplace_back(labels_[static_cast<StringId>(index)]);
      keys.push_back(keys.back() + ';');
    }
    std::vector<std::uint32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
    ranks_.resize(keys.size());
    for (std::uint32_t rank = 0; rank < order.size(); ++rank) ranks_[order[rank]] = rank;
  }

  void push_children(StackId parent, std::size_t path_size) {
    const auto first = std::ssize(visits_);
    for (StackId node = first_child_[index_of(parent)]; node != StackId::root;
         node = next_sibling_[index_of(node)]) {
      const std::size_t key = 2 * index_of(tree_.frame(node));
      if (line_of_[index_of(node)] != kNoLine) visits_.push_back({ranks_[key], node, path_size, false});
      if (first_child_[index_of(node)] != StackId::root)
        visits_.push_back({ranks_[key + 1], node, path_size, true});
    }
    if (std::ssize(visits_) - first < 2) return;
    std::sort(visits_.begin() + first, visits_.end(),
              [](const Visit& a, const Visit& b) { return a.rank > b.rank; });
  }

  const Profile& profile_;
  std::span<const MetricId> columns_;
  StringTable labels_;
  StackTree tree_;
  std::vector<std::uint32_t> line_of_;  // by node
  std::vector<std::int64_t> weights_;   // by line, then column
  std::vector<StackId> first_child_;
  std::vector<StackId> next_sibling_;
  std::vector<std::uint32_t> ranks_;
  std::vector<Visit> visits_;
};

}  // namespace

void write_folded(const Profile& profile, Sink& sink) {
  const MetricId metric = profile.default_metric();
  FoldedTree(profile, {&metric, 1}, false).write(sink);
}

void write_folded_columns(const Profile& profile, std::span<const MetricId> columns, Sink& sink) {
  FoldedTree(profile, columns, true).write(sink);
}

}  // namespace flamewright
