#include "analyzer/measure/supervisor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <ranges>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/process_tree.hpp"

namespace flamewright {
namespace {

using namespace std::chrono_literals;

// The shell says here that it has loaded, and then waits for a line. It is the highest that dash can name.
constexpr int kGateDescriptor = 9;
// Between SIGTERM and SIGKILL.
constexpr auto kGracePeriod = 1s;

enum class Step : std::uint8_t { prepare, release, exit, reap };

// Each request is answered with the same step. `exit` is only ever an answer. The shell's script follows
// `prepare`.
struct Message {
  Step step{};
  pid_t shell = 0;  // or an errno, negated
  Supervisor::Exit exit;
  Supervisor::Remains remains;
};

void send_message(int line, const Message& message) { ::send(line, &message, sizeof message, MSG_NOSIGNAL); }

std::optional<Message> receive_message(int line) {
  Message message;
  return TEMP_FAILURE_RETRY(::recv(line, &message, sizeof message, 0)) == sizeof message
             ? std::optional(message)
             : std::nullopt;
}

Message await_step(int line, Step step) {
  while (const auto message = receive_message(line)) {
    if (message->step == step) return *message;
  }
  throw Error({}, "the process that runs the command was killed", "Run the comparison again.");
}

Message request_step(int line, Step step) {
  send_message(line, {step});
  return await_step(line, step);
}

std::pair<UniqueFd, UniqueFd> socket_pair(int type) {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data());
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::int64_t nanos_in(const timeval& time) { return (time.tv_sec * 1'000'000 + time.tv_usec) * 1'000; }

std::int64_t cpu_time_of(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid, &clock) == 0) ::clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// The supervisor's side.
class Supervision {
 public:
  Supervision(int line, int errors, const OwnedCgroup* cgroup)
      : line_(line), errors_(errors), cgroup_(cgroup) {
    // Out of reach of the terminal, and of whoever kills our process group or our programs by name.
    ::setsid();
    ::prctl(PR_SET_NAME, "fw-supervisor");
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    child_ended_.reset(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
    ::sigprocmask(SIG_BLOCK, &signals, &original_mask_);
    std::signal(SIGCHLD, SIG_DFL);
  }

  void serve() {
    for (;;) {
      if (!wait(-1)) continue;
      const std::optional<Message> request = receive_message(line_);
      if (!request) return end_descendants();
      if (request->step == Step::prepare) start_shell();
      if (request->step == Step::release) release();
      if (request->step == Step::reap) end_descendants();
      send_message(line_, {.step = request->step, .shell = shell_, .remains = remains_});
    }
  }

 private:
  [[noreturn]] void become_shell(int gate) {
    ::sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    ::setpgid(0, 0);
    const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    ::dup2(errors_, STDERR_FILENO);
    ::dup2(nothing, STDIN_FILENO);
    ::dup2(nothing, STDOUT_FILENO);
    ::dup2(gate, kGateDescriptor);
    ::fcntl(kGateDescriptor, F_SETFD, 0);
    if (become_invoking_user_for_good() == 0) ::execl("/bin/sh", "/bin/sh", "-c", script_.c_str(), nullptr);
    ::_exit(127);
  }

  void start_shell() {
    script_.resize(std::max<ssize_t>(::recv(line_, nullptr, 0, MSG_PEEK | MSG_TRUNC), 0));
    ::recv(line_, script_.data(), script_.size(), 0);
    auto [ours, theirs] = socket_pair(SOCK_STREAM);
    shell_ = ours ? ::fork() : -1;
    if (shell_ == 0) become_shell(theirs.get());
    if (shell_ < 0) shell_ = -errno;
    theirs.reset();
    gate_ = std::move(ours);
    remains_ = {};
    released_ = false;
    // A shell that finds a syntax error ends before this, which is reported as its exit.
    char loaded = 0;
    if (shell_ > 0) ::recv(gate_.get(), &loaded, 1, 0);
  }

  void release() {
    remains_.cpu_time -= cpu_time_of(shell_);
    ::send(gate_.get(), "\n", 1, MSG_NOSIGNAL);
    gate_.reset();
    released_ = true;
  }

  // Returns whether any child is left.
  bool reap_children() {
    for (;;) {
      int status = 0;
      rusage usage{};
      const pid_t child = ::wait4(-1, &status, WNOHANG, &usage);
      if (child <= 0) return child == 0;
      remains_.cpu_time += nanos_in(usage.ru_utime) + nanos_in(usage.ru_stime);
      remains_.peak_memory = std::max(remains_.peak_memory, usage.ru_maxrss * 1024);
      if (child != shell_) continue;
      const int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
      send_message(line_, {.step = Step::exit, .exit = {code, Clock::now()}});
    }
  }

  // Returns whether there is a request, or the line has closed.
  bool wait(int milliseconds) {
    if (released_) reap_children();
    std::array<pollfd, 2> watched{{{child_ended_.get(), POLLIN}, {milliseconds < 0 ? line_ : -1, POLLIN}}};
    ::poll(watched.data(), watched.size(), milliseconds);
    for (signalfd_siginfo signal{}; ::read(child_ended_.get(), &signal, sizeof signal) > 0;) continue;
    return watched[1].revents != 0;
  }

  void end_descendants() {
    const auto signal_all = [](int signal) {
      const std::vector<std::int32_t> tree = process_tree(::getpid());
      for (const pid_t pid : tree | std::views::drop(1)) ::kill(pid, signal);
    };
    remains_.stragglers = reap_children();
    if (!remains_.stragglers) return;
    signal_all(SIGTERM);
    signal_all(SIGCONT);
    if (cgroup_ != nullptr) cgroup_->set_frozen(false);
    // A process that has become another user can't be killed, so the wait for that ends too.
    for (const auto start = Clock::now(); reap_children() && Clock::now() < start + 5 * kGracePeriod;
         wait(10)) {
      if (Clock::now() > start + kGracePeriod) signal_all(SIGKILL);
    }
  }

  int line_;
  std::string script_;
  int errors_;
  const OwnedCgroup* cgroup_;
  sigset_t original_mask_{};
  UniqueFd child_ended_;
  UniqueFd gate_;
  pid_t shell_ = 0;
  bool released_ = false;
  Supervisor::Remains remains_;
};

}  // namespace

Supervisor::Supervisor(std::vector<std::string> environment, int errors,
                       std::unique_ptr<OwnedCgroup>& cgroup) {
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  if (ours) pid_ = ::fork();
  if (pid_ < 0) throw system_error(errno, "/bin/sh", "cannot be started");
  line_ = std::move(ours);
  if (pid_ > 0) return;
  line_.reset();
  for (std::string& pair : environment) ::putenv(pair.data());
  Supervision(theirs.get(), errors, cgroup.get()).serve();
  const AsRoot root;
  cgroup.reset();
  ::_exit(0);
}

Supervisor::~Supervisor() {
  // A later supervisor has a copy of the descriptor, so closing it would not do.
  ::shutdown(line_.get(), SHUT_RDWR);
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

pid_t Supervisor::prepare(const ShellCommand& command) const {
  const std::string script =
      fmt::format("{1}echo >&{0}; read -r flamewright_gate <&{0} || exit; exec {0}<&-; {2}{3}",
                  kGateDescriptor, command.set_up, command.simple ? "exec " : "", command.text);
  send_message(line_.get(), {Step::prepare});
  if (::send(line_.get(), script.data(), script.size(), MSG_NOSIGNAL) < 0 && errno == EMSGSIZE)
    throw Error({}, "the command is too long", "Put it in a script.");
  const pid_t shell = await_step(line_.get(), Step::prepare).shell;
  if (shell < 0) throw system_error(-shell, "/bin/sh", "cannot be started");
  return shell;
}

void Supervisor::release() const { request_step(line_.get(), Step::release); }

std::optional<Supervisor::Exit> Supervisor::wait_for_exit(Clock::time_point deadline) const {
  const std::int64_t nanos = std::max(Clock::duration(), deadline - Clock::now()) / 1ns;
  const timespec timeout{nanos / 1'000'000'000, nanos % 1'000'000'000};
  pollfd line{line_.get(), POLLIN};
  if (::ppoll(&line, 1, &timeout, nullptr) <= 0) return std::nullopt;
  return await_step(line_.get(), Step::exit).exit;
}

Supervisor::Remains Supervisor::reap() const { return request_step(line_.get(), Step::reap).remains; }

}  // namespace flamewright
