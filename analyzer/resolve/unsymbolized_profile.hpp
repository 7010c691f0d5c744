#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/model/builder.hpp"
#include "analyzer/resolve/symbolize.hpp"
#include "analyzer/resolve/unwound_sample.hpp"

namespace flamewright {

// A profile whose code frames are only a module and an address, with the sources that can symbolize them.
// It keeps those alive, so it may outlive its Resolver.
class UnsymbolizedProfile {
 public:
  UnsymbolizedProfile(RowDetail detail, bool keeps_addresses);

  ProfileBuilder& builder() { return builder_; }
  Metadata& metadata() { return builder_.metadata(); }
  const CodeSources& sources() const { return sources_; }

  ThreadId thread(std::string_view name, std::string_view process, std::string_view cgroup, std::int32_t pid,
                  std::int32_t tid);
  FrameId frame(const CodeAddress& code, bool in_interpreter = false);
  // Also counts the samples that it sums.
  void add_row(const UnwoundSample& sample, std::span<const std::int64_t> values,
               std::optional<std::int64_t> time, std::int64_t samples = 1,
               LabelSetId labels = LabelSetId::none);
  // The stack of `waiter`, followed by that of `waker`. It can't be carried to a successor.
  UnwoundSample woken_by(UnwoundSample waiter, const UnwoundSample& waker);
  void leave_out_innermost(InnermostFilter filter) { leaves_out_ = filter; }

  // One with the same metrics and no rows, to which `carried` is moved over.
  UnsymbolizedProfile successor(std::span<UnwoundSample* const> carried) const;

  // Can be slow: it reads debug files, and may download them. May run on another thread while the Resolver
  // goes on, but only for one of its profiles at a time.
  ProfileBuilder symbolize(bool with_dwarf = true) const;

 private:
  ProfileBuilder builder_;
  bool keeps_addresses_;
  InnermostFilter leaves_out_ = nullptr;
  CodeSources sources_{nullptr};
  absl::flat_hash_map<const CodeSource*, Frame> prototypes_;  // a source's frame, but for the location
  absl::flat_hash_map<std::tuple<const CodeSource*, std::uint64_t, bool>, FrameId> frames_;
};

}  // namespace flamewright
