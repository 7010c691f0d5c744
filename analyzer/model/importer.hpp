#pragma once

#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// Translates one profile's ids into a builder's, copying only what is asked for, and each thing once.
class ProfileImporter {
 public:
  ProfileImporter(const Profile& source, ProfileBuilder& target);

  FrameId frame(FrameId id);
  ThreadId thread(ThreadId id);
  StackId stack(StackId id);

 private:
  StringId string(StringId id) { return target_.string(source_.string(id)); }

  const Profile& source_;
  ProfileBuilder& target_;
  std::vector<std::optional<FrameId>> frames_;
  std::vector<std::optional<ThreadId>> threads_;
  std::vector<StackId> stacks_;  // root until imported
  std::vector<StackId> pending_;
};

}  // namespace flamewright
