#include "analyzer/model/importer.hpp"

namespace flamewright {

ProfileImporter::ProfileImporter(const Profile& source, ProfileBuilder& target)
    : source_(source), target_(target), frames_(source.frames().size()), threads_(source.threads().size()) {}

FrameId ProfileImporter::frame(FrameId id) {
  std::optional<FrameId>& imported = frames_[index_of(id)];
  if (!imported) {
    Frame copy = source_.frame(id);
    const Module& module = source_.module(copy.module);
    copy.function = string(copy.function);
    copy.file = string(copy.file);
    copy.module = target_.module(source_.string(module.path), source_.string(module.build_id));
    imported = target_.frame(copy);
  }
  return *imported;
}

ThreadId ProfileImporter::thread(ThreadId id) {
  std::optional<ThreadId>& imported = threads_[index_of(id)];
  if (!imported) {
    const Thread& from = source_.thread(id);
    imported =
        target_.thread({string(from.name), string(from.process), string(from.cgroup), from.pid, from.tid});
  }
  return *imported;
}

StackId ProfileImporter::stack(StackId id) {
  const StackTree& tree = source_.stacks();
  stacks_.resize(tree.size());
  for (; id != StackId::root && stacks_[index_of(id)] == StackId::root; id = tree.parent(id)) {
    pending_.push_back(id);
  }
  StackId imported = stacks_[index_of(id)];
  for (; !pending_.empty(); pending_.pop_back()) {
    imported = target_.stack(imported, frame(tree.frame(pending_.back())));
    stacks_[index_of(pending_.back())] = imported;
  }
  return imported;
}

}  // namespace flamewright
