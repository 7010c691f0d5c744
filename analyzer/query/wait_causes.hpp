#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <vector>

#include "analyzer/model/profile.hpp"

// What a blocked thread waits for, judged by the names in its stack.
namespace flamewright {

enum class WaitCause : std::uint8_t {
  lock,
  semaphore,
  condition,
  disk,
  network,
  poll,
  pipe,
  sleep,
  child,
  other
};
inline constexpr std::array<std::string_view, 10> kWaitCauseNames{
    "lock", "semaphore", "condition", "disk", "network", "poll", "pipe", "sleep", "child", "other"};

struct WaitStack {
  WaitCause cause = WaitCause::other;
  // The application's innermost named frames, innermost first. Without any, the innermost other frame.
  std::vector<FrameId> waiter;
  std::optional<FrameId> waker_thread;  // empty when no waker was recorded
  std::vector<FrameId> waker;           // as `waiter`
};

class WaitClassifier {
 public:
  explicit WaitClassifier(const Profile& profile) : profile_(profile), traits_(profile.frames().size()) {}

  // Valid until the next call.
  const WaitStack& of(StackId stack);

 private:
  struct Traits {
    bool in_kernel = false;
    bool in_application = false;
    WaitCause cause = WaitCause::other;
    bool wakes_socket = false;
  };

  const Traits& traits_of(FrameId id);
  WaitCause cause_of(std::span<const FrameId> frames);
  std::vector<FrameId> application_frames(std::span<const FrameId> frames);

  const Profile& profile_;
  std::vector<std::optional<Traits>> traits_;
  absl::flat_hash_map<StackId, WaitStack> stacks_;
};

}  // namespace flamewright
