#pragma once

#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// Translates one profile's ids into a builder's, copying only what is asked for, and each thing once.
class ProfileImporter {
 public:
  ProfileImporter(const Profile& source, ProfileBuilder& target);

  // Labels that every imported row gets besides its own, in the target's ids. Set them before any row.
  void add_to_every_row(LabelSet labels) { common_labels_ = std::move(labels); }

  FrameId frame(FrameId id);
  ThreadId thread(ThreadId id);
  LabelSetId labels(LabelSetId id);
  StackId stack(StackId id) {
    return stack(id, [this](StackId caller, FrameId callee) { return target_.stack(caller, frame(callee)); });
  }

  // Rewrites a stack: `extend(target's caller, source's frame)` gives the target's stack for each node.
  // Results are remembered, so one importer must always be given the same function.
  template <class Extend>
  StackId stack(StackId id, const Extend& extend) {
    const StackTree& tree = source_.stacks();
    stacks_.resize(tree.size(), kNotImported);
    for (; stacks_[index_of(id)] == kNotImported; id = tree.parent(id)) pending_.push_back(id);
    StackId imported = stacks_[index_of(id)];
    for (; !pending_.empty(); pending_.pop_back())
      stacks_[index_of(pending_.back())] = imported = extend(imported, tree.frame(pending_.back()));
    return imported;
  }

  // A row's value of each metric. Valid until the next call.
  std::span<std::int64_t> values(std::size_t row);
  // Adds a row under `stack`, which is the target's. The target must have the source's metrics.
  void add_row(std::size_t row, StackId stack) { add_row(row, stack, values(row), source_.row_time(row)); }
  void add_row(std::size_t row, StackId stack, std::span<const std::int64_t> values,
               std::optional<std::int64_t> time);

 private:
  static constexpr auto kNotImported = static_cast<StackId>(UINT32_MAX);

  StringId string(StringId id) { return target_.string(source_.string(id)); }

  const Profile& source_;
  ProfileBuilder& target_;
  LabelSet common_labels_;
  std::vector<std::optional<FrameId>> frames_;
  std::vector<std::optional<ThreadId>> threads_;
  std::vector<std::optional<LabelSetId>> label_sets_;
  std::vector<StackId> stacks_{StackId::root};
  std::vector<StackId> pending_;
  std::vector<std::int64_t> values_;
};

}  // namespace flamewright
