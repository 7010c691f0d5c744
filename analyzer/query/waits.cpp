#include "analyzer/query/waits.hpp"

namespace flamewright {

Waits::Waits(const Profile& profile) : profile_(&profile), all_(profile.metadata().mode == "off-cpu") {
  for (const std::string_view name : {"off-cpu", "wall"}) {
    const auto id = profile.find_metric(name);
    if (id && profile.metric(*id).unit == kNanosecondsUnit && profile.metric(*id).scale == 0)
      length_metric_ = id;
  }
  const auto blocked = profile.strings().find(kOffCpuMarker);
  if (all_ || !blocked) return;

  const StackTree& tree = profile.stacks();
  stacks_.resize(tree.size());
  for (std::size_t node = 1; node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    const StringId name = profile.frame(tree.frame(stack)).function;
    stacks_[node] = stacks_[index_of(tree.parent(stack))] || name == blocked;
  }
}

}  // namespace flamewright
