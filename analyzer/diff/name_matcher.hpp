#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <vector>

#include "analyzer/model/builder.hpp"
#include "analyzer/query/weighted_stacks.hpp"

namespace flamewright {

// Gives a function one frame in `target`, whichever build, run or format it comes from. A caller is met
// before its callees, so it has the lower id.
class NameMatcher {
 public:
  explicit NameMatcher(ProfileBuilder& target) : target_(target) {}

  // Each run is announced before its frames are asked for.
  void begin_base_run(const WeightedStacks& run);
  void begin_head_run(const WeightedStacks& run);

  FrameId match(const Profile& source, const Frame& frame);
  // The name under which the frame's module is compared.
  std::string module_name(const Profile& source, const Frame& frame) const;

  // What all runs together say of a frame. Folded stacks can't tell a thread from a function.
  FrameKind kind(FrameId frame) const { return kinds_[index_of(frame)]; }

  // Sentences on what was matched in spite of its name, or could not be.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Root {
    bool thread = false;
    absl::flat_hash_set<std::string> callees;
  };
  using Roots = absl::flat_hash_map<std::string, Root>;

  static void add_roots(const WeightedStacks& run, Roots& roots);
  void match_renamed_root(const Roots& head_roots);
  void match_renamed_module(const Profile& run);

  ProfileBuilder& target_;
  absl::flat_hash_map<std::pair<StringId, FrameKind>, FrameId> frames_;
  std::vector<FrameKind> kinds_;
  Roots base_roots_;
  absl::flat_hash_set<std::string> base_modules_;
  bool base_marks_kernel_ = false;
  bool head_begun_ = false;
  bool one_side_unmarked_ = false;  // only the base or only this run tells kernel code from the rest
  std::pair<std::string, std::string> renamed_root_;  // in the head, and in the base
  std::pair<std::string, std::string> renamed_module_;
  std::vector<std::string> warnings_;
};

}  // namespace flamewright
