#include "collector/cli/recorded_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <thread>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright {
namespace {

[[noreturn]] void exec_when_told(std::vector<std::string>& words, const sigset_t& mask, int line) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  if (char go = 0; ::read(line, &go, 1) == 1) {
    ::sigprocmask(SIG_SETMASK, &mask, nullptr);
    if (become_invoking_user_for_good() == 0) ::execvp(arguments.front(), arguments.data());
    const int code = errno;
    ::send(line, &code, sizeof code, MSG_NOSIGNAL);
  }
  ::_exit(127);
}

}  // namespace

RecordedCommand::RecordedCommand(std::vector<std::string> words, std::vector<std::string> environment,
                                 bool output_to_stderr, SignalWatch& signals)
    : program_(words.front()), signals_(signals), earlier_children_(children_of(::getpid())) {
  // Orphans then become our children, so they can still be found, and their CPU time is reported to us.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_error(errno, program_, "cannot be started");
  }
  line_.reset(ends[0]);
  const UniqueFd childs_end(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) throw system_error(errno, program_, "cannot be started");
  if (pid_ > 0) return;
  line_.reset();
  if (output_to_stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::string& pair : environment) ::putenv(pair.data());
  exec_when_told(words, signals.original_mask(), childs_end.get());
}

RecordedCommand::~RecordedCommand() {
  if (line_) {
    line_.reset();
    ::waitpid(pid_, nullptr, 0);
  } else if (!has_ended()) {
    pass_on({.signal = SIGTERM});
  }
}

void RecordedCommand::start() {
  int code = 0;
  ::send(line_.get(), "", 1, MSG_NOSIGNAL);
  if (::recv(line_.get(), &code, sizeof code, MSG_WAITALL) == sizeof code) {
    const AsUser user;  // whose rights were refused
    throw system_error(
        code, program_, "cannot be run",
        acts_as_invoking_user()
            ? "Check its name and permissions. sudo has a PATH of its own, so give the whole path."
            : "Check its name, PATH and its permissions.");
  }
  line_.reset();
}

bool RecordedCommand::has_ended() {
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == pid_ && !status_)
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_.has_value();
}

// Parents come first, so that a shell does not start its next command when one ends.
std::vector<std::int32_t> RecordedCommand::running_processes() const {
  std::vector<std::int32_t> processes;
  if (!status_) processes.push_back(pid_);
  if (!proc_is_ours()) return processes;
  const auto is_in_job = [ours = ::getsid(0), this](std::int32_t pid) {
    const pid_t session = ::getsid(pid);
    return pid != pid_ && (session == ours || session == pid_) && is_running(pid);
  };
  for (const std::int32_t child : children_of(::getpid())) {
    if (std::ranges::count(earlier_children_, child) == 0)
      std::ranges::copy_if(process_tree(child), std::back_inserter(processes), is_in_job);
  }
  return processes;
}

void RecordedCommand::send_signal(std::int32_t pid) {
  ::kill(pid, signal_);
  ::kill(pid, SIGCONT);  // a stopped process would not act on it
  signalled_.insert(pid);
}

void RecordedCommand::pass_on(const StopRequest& request) {
  if (request.from_terminal) return;
  // A shell starts background jobs deaf to SIGINT, and the command has inherited that.
  signal_ = is_ignored(request.signal) ? SIGTERM : request.signal;
  for (const std::int32_t pid : running_processes()) send_signal(pid);
}

// Some may have started while the signal was being passed on. Those that ignore it are not waited for long.
void RecordedCommand::end_stragglers(Observer& observer) {
  constexpr int kMostChecks = 100;
  std::vector<std::int32_t> left = running_processes();
  for (int check = 0; check < kMostChecks && !left.empty(); ++check) {
    for (const std::int32_t pid : left) {
      if (!signalled_.contains(pid)) send_signal(pid);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    left = running_processes();
  }
  if (left.empty()) return;
  observer.warn(
      {fmt::format("pid {}", fmt::join(left, ", ")),
       fmt::format("started by the command, and still running after SIG{}", ::sigabbrev_np(signal_)),
       "'kill -KILL' ends a process that ignores it."});
}

int RecordedCommand::wait(Observer& observer) {
  for (;;) {
    while (const auto request = signals_.next_stop()) pass_on(*request);
    if (has_ended()) {
      if (signal_ != 0) end_stragglers(observer);
      return *status_;
    }
    pollfd signals{signals_.descriptor(), POLLIN};
    ::poll(&signals, 1, -1);
  }
}

}  // namespace flamewright
