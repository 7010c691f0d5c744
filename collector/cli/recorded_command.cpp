#include "collector/cli/recorded_command.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"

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

RecordedCommand::RecordedCommand(std::vector<std::string> words, bool output_to_stderr, SignalWatch& signals)
    : program_(words.front()), signals_(signals) {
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
  exec_when_told(words, signals.original_mask(), childs_end.get());
}

RecordedCommand::~RecordedCommand() {
  if (line_) {
    line_.reset();
    ::waitpid(pid_, nullptr, 0);
  } else if (!has_ended()) {
    ::kill(pid_, SIGTERM);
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
  if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_.has_value();
}

void RecordedCommand::pass_on(const StopRequest& request) const {
  // A shell starts background jobs deaf to SIGINT, and the command has inherited that.
  if (!status_ && !request.from_terminal) ::kill(pid_, is_ignored(request.signal) ? SIGTERM : request.signal);
}

int RecordedCommand::wait() {
  for (;;) {
    while (const auto request = signals_.next_stop()) pass_on(*request);
    if (has_ended()) return *status_;
    pollfd signals{signals_.descriptor(), POLLIN};
    ::poll(&signals, 1, -1);
  }
}

}  // namespace flamewright
