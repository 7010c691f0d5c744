#include "collector/experiment/conditions/guardian.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <set>
#include <thread>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/owned_cgroup.hpp"

namespace flamewright::lab {
namespace {

[[noreturn]] void stand_guard(int line, const Host& host) {
  ::setsid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  std::set<pid_t> groups;
  for (pid_t message = 0; TEMP_FAILURE_RETRY(::read(line, &message, sizeof message)) == sizeof message;) {
    if (message > 0) groups.insert(message);
    groups.erase(-message);
  }
  for (const pid_t group : groups) ::kill(-group, SIGKILL);
  host.restore();
  if (!groups.empty()) {
    // The lab's locks on its cgroups go a moment after its end of the line.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const AsRoot root;
    OwnedCgroup::remove_abandoned();
  }
  ::_exit(0);
}

}  // namespace

Guardian::Guardian(const Host& host) {
  std::array<int, 2> ends{-1, -1};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0) pid_ = ::fork();
  line_.reset(ends[0]);
  const UniqueFd far_end(ends[1]);
  if (pid_ < 0) throw system_error(errno, {}, "cannot start the process that cleans up after a crash");
  if (pid_ > 0) return;
  line_.reset();
  stand_guard(far_end.get(), host);
}

Guardian::~Guardian() {
  line_.reset();
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

void Guardian::tell(pid_t message) const { ::send(line_.get(), &message, sizeof message, MSG_NOSIGNAL); }

}  // namespace flamewright::lab
