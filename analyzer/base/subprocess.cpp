#include "analyzer/base/subprocess.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& added) {
  std::vector<std::string> all = added;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('=') + 1);
    const auto replaces = [name](const std::string& other) { return other.starts_with(name); };
    if (std::ranges::none_of(added, replaces)) all.emplace_back(variable);
  }
  return all;
}

// Returns an errno, and only on failure.
int become(char* const* command, char* const* environment, const SpawnOptions& options) {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (options.own_process_group) ::setpgid(0, 0);
  const std::array streams{options.input, options.output, options.errors};
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (streams[stream] >= 0 && ::dup2(streams[stream], stream) < 0) return errno;
  }
  for (const int descriptor : options.inherited) ::fcntl(descriptor, F_SETFD, 0);
  if (!options.directory.empty() && ::chdir(options.directory.c_str()) != 0) return errno;
  if (const int failure = options.prepare ? options.prepare() : 0) return failure;
  // Last, since a change of user clears it.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::execvpe(command[0], command, environment);
  return errno;
}

UniqueFd memory_file() {
  UniqueFd file(::memfd_create("captured", MFD_CLOEXEC));
  if (!file) throw system_error(errno, {}, "cannot capture a program's output");
  return file;
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error(errno, {}, "cannot make a pipe");
  read_end.reset(ends[0]);
  write_end.reset(ends[1]);
}

Subprocess::Subprocess(const std::vector<std::string>& command, const SpawnOptions& options)
    : own_process_group_(options.own_process_group) {
  if (command.empty()) throw Error({}, "the command is empty", "Name a program to run.");
  const std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> arguments = as_pointers(command);
  const std::vector<char*> variables = as_pointers(environment);
  Pipe report;
  pid_ = ::fork();
  if (pid_ < 0) throw system_error(errno, command[0], "cannot be started");
  if (pid_ == 0) {
    const int failure = become(arguments.data(), variables.data(), options);
    ::_exit(::write(report.write_end.get(), &failure, sizeof failure) < 0 ? 126 : 127);
  }
  report.write_end.reset();
  int failure = 0;
  if (TEMP_FAILURE_RETRY(::read(report.read_end.get(), &failure, sizeof failure)) > 0) {
    wait();
    throw system_error(failure, command[0], "cannot be started", "Check its name, and that it may be run.");
  }
  handle_.reset(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
}

Subprocess::~Subprocess() {
  signal(SIGKILL);
  wait();
}

void Subprocess::signal(int number) const {
  if (!status_) ::kill(own_process_group_ ? -pid_ : pid_, number);
}

int Subprocess::wait() {
  if (!status_) {
    int status = 0;
    TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return *status_;
}

std::optional<int> Subprocess::wait_for(std::chrono::milliseconds timeout) {
  // Where pidfd_open is refused, as by some seccomp profiles, poll() only sleeps.
  constexpr std::chrono::milliseconds kStepWithoutHandle{5};
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (;;) {
    siginfo_t ended{};
    if (status_ || ::waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
      return wait();
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd exited{handle_.get(), POLLIN, 0};
    if (left.count() <= 0 ||
        ::poll(&exited, 1, static_cast<int>((handle_ ? left : std::min(left, kStepWithoutHandle)).count())) <
            0)
      return std::nullopt;
  }
}

CapturedRun run_captured(const std::vector<std::string>& command, SpawnOptions options,
                         const std::function<void()>& check) {
  // Files rather than pipes: neither can fill up and stall the child while we wait.
  const UniqueFd output = memory_file();
  const UniqueFd errors = memory_file();
  options.output = output.get();
  options.errors = errors.get();
  Subprocess child(command, options);
  while (check && !child.wait_for(std::chrono::milliseconds(200))) check();
  const int status = child.wait();
  ::lseek(output.get(), 0, SEEK_SET);
  ::lseek(errors.get(), 0, SEEK_SET);
  return {status, read_to_end(output.get()), read_to_end(errors.get())};
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* const search_path = std::getenv("PATH");
  std::istringstream directories(search_path != nullptr ? search_path : "");
  for (std::string directory; std::getline(directories, directory, ':');) {
    const auto path = std::filesystem::path(directory.empty() ? "." : directory) / name;
    std::error_code absent;
    if (std::filesystem::is_regular_file(path, absent) &&
        ::faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0)
      return path;
  }
  return {};
}

std::string quote_command(const std::vector<std::string>& command) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-+=:,./@%").find(c) != std::string_view::npos;
  };
  std::vector<std::string> words;
  for (const std::string& word : command) {
    const bool bare = !word.empty() && std::ranges::all_of(word, plain);
    words.push_back(bare ? word : fmt::format("'{}'", absl::StrReplaceAll(word, {{"'", "'\\''"}})));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace flamewright
