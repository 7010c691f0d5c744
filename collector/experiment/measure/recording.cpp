#include "collector/experiment/measure/recording.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/installation.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/output.hpp"
#include "collector/experiment/measure/job.hpp"
#include "collector/experiment/tools.hpp"

namespace flamewright::lab {

Recording::Recording(const std::vector<pid_t>& pids, std::int64_t frequency, bool through_sudo,
                     const std::string& scratch)
    : profile_(scratch + "/recording.pprof"),
      work_file_(scratch + "/requests"),
      log_(scratch + "/record.log") {
  // It reports on standard output, since sudo closes every descriptor above the standard three.
  Strings command = {sibling_program("flamewright-record"),
                     "--quiet",
                     "--ready-fd",
                     "1",
                     "-o",
                     profile_,
                     "-p",
                     fmt::to_string(fmt::join(pids, ",")),
                     "-F",
                     std::to_string(frequency),
                     "--work-file",
                     work_file_,
                     "--work-unit",
                     "request"};
  // A second sudo would take root for the invoking user.
  if (through_sudo && !acts_as_invoking_user()) command.insert(command.begin(), "sudo");
  Pipe ready;
  const UniqueFd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const UniqueFd log(::open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  {
    const AsRoot root;
    process_.emplace(
        command, SpawnOptions{.input = nothing.get(), .output = ready.write_end.get(), .errors = log.get()});
  }
  ready.write_end.reset();
  char byte = 0;
  if (TEMP_FAILURE_RETRY(::read(ready.read_end.get(), &byte, 1)) != 1) fail();
}

void Recording::stop(std::int64_t requests) {
  write_file(work_file_, std::to_string(requests));
  process_->signal(SIGINT);
  process_->wait_for(std::chrono::milliseconds(500));  // so that the server's shutdown is not in the profile
}

void Recording::keep_as(const std::string& path) {
  if (process_->wait() != 0) fail();
  throw_if_interrupted();  // Ctrl-C reaches the recorder too, and cuts its profile short
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::filesystem::rename(profile_, path);
}

void Recording::fail() {
  process_->wait();
  throw_if_interrupted();
  throw Error(
      {}, "the server could not be recorded",
      end_of_log(log_) + "\n--sudo runs the recorder alone through sudo; -F 0 measures without recording.");
}

}  // namespace flamewright::lab
