#include "collector/experiment/measure/job.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <csignal>

#include "collector/experiment/tools.hpp"

namespace flamewright::lab {
namespace {

constexpr auto kTimeToEnd = std::chrono::seconds(10);

volatile std::sig_atomic_t interruption_came = 0;

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hang-up stays ignored.
    if (std::signal(signal, [](int) { interruption_came = 1; }) == SIG_IGN && signal == SIGHUP) {
      std::signal(signal, SIG_IGN);
    }
  }
}

void throw_if_interrupted() {
  if (interruption_came != 0) throw Interrupted();
}

Job::Job(const Strings& command, std::string log, const std::function<int()>& prepare,
         const Guardian& guardian)
    : guardian_(guardian), name_(command.empty() ? "" : command[0]), log_(std::move(log)) {
  const UniqueFd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const UniqueFd file(::open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw system_error(errno, log_, "cannot be written");
  process_.emplace(command, SpawnOptions{.input = nothing.get(),
                                         .output = file.get(),
                                         .errors = file.get(),
                                         .own_process_group = true,
                                         .prepare = prepare});
  guardian_.watch(pid());
}

Job::~Job() {
  signal(SIGTERM);
  signal(SIGCONT);
  process_->wait_for(kTimeToEnd);
  ::kill(-pid(), SIGKILL);
  guardian_.forget(pid());
}

std::optional<int> Job::wait_for(std::chrono::milliseconds timeout) {
  const std::optional<int> status = process_->wait_for(timeout);
  throw_if_interrupted();
  return status;
}

std::string Job::output() const { return end_of_log(log_); }

std::string Job::describe_exit(int status) const {
  return fmt::format("{} exited with {}: {}", name_, status, last_words(output()));
}

}  // namespace flamewright::lab
