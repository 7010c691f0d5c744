#include "collector/cli/command_cgroup.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "analyzer/base/subprocess.hpp"

namespace flamewright {
namespace {

[[noreturn]] void remove_when_closed(int lifeline, std::unique_ptr<OwnedCgroup> cgroup) {
  // Out of reach of what kills the recorder by its group or its name.
  ::setsid();
  ::prctl(PR_SET_NAME, "cgroup-cleaner");
  // Whoever reads the recorder's output must not wait for this process.
  ::dup2(lifeline, STDIN_FILENO);
  ::closefrom(STDIN_FILENO + 1);
  char nothing = 0;
  TEMP_FAILURE_RETRY(::read(STDIN_FILENO, &nothing, 1));
  cgroup.reset();
  ::_exit(0);
}

}  // namespace

std::unique_ptr<CommandCgroup> CommandCgroup::create(pid_t pid) {
  Pipe lifeline;
  std::unique_ptr<CommandCgroup> made(new CommandCgroup);
  made->cgroup_ = OwnedCgroup::create();
  if (!made->cgroup_) return nullptr;
  made->cleaner_ = ::fork();
  if (made->cleaner_ == 0) remove_when_closed(lifeline.read_end.get(), std::move(made->cgroup_));
  made->lifeline_ = std::move(lifeline.write_end);
  return made->cleaner_ > 0 && made->cgroup_->add(pid) ? std::move(made) : nullptr;
}

CommandCgroup::~CommandCgroup() {
  cgroup_.reset();
  lifeline_.reset();
  if (cleaner_ > 0) TEMP_FAILURE_RETRY(::waitpid(cleaner_, nullptr, 0));
}

}  // namespace flamewright
