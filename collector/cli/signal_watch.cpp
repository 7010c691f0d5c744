#include "collector/cli/signal_watch.hpp"

#include <sys/signalfd.h>

#include <cerrno>

#include "analyzer/base/error.hpp"

namespace flamewright {

bool is_ignored(int signal) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

SignalWatch::SignalWatch() {
  std::signal(SIGCHLD, SIG_DFL);  // were it ignored, a child's status would be thrown away
  sigset_t watched;
  ::sigemptyset(&watched);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) ::sigaddset(&watched, signal);
  if (!is_ignored(SIGHUP)) ::sigaddset(&watched, SIGHUP);  // as it is under nohup
  ::sigprocmask(SIG_BLOCK, &watched, &original_mask_);
  descriptor_.reset(::signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!descriptor_) throw system_error(errno, {}, "cannot watch for signals");
}

std::optional<StopRequest> SignalWatch::next_stop() {
  for (signalfd_siginfo arrived{}; ::read(descriptor_.get(), &arrived, sizeof arrived) > 0;) {
    if (arrived.ssi_signo == SIGCHLD) continue;
    return StopRequest{static_cast<int>(arrived.ssi_signo), arrived.ssi_code == SI_KERNEL};
  }
  return std::nullopt;
}

}  // namespace flamewright
