#include "collector/experiment/measure/recording.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/output.hpp"
#include "collector/experiment/measure/job.hpp"

namespace flamewright::lab {

Recording::Recording(const std::vector<pid_t>& pids, std::int64_t frequency, bool through_sudo,
                     const std::string& scratch)
    : profile_(scratch + "/recording.pprof"),
      work_file_(scratch + "/requests"),
      // A second sudo would take root for the invoking user.
      recorder_({.run_through = through_sudo && !acts_as_invoking_user() ? Strings{"sudo"} : Strings{},
                 .frequency_hz = frequency,
                 .flags = {"--quiet", "--ready-fd=1", "--output=" + profile_,
                           fmt::format("--pid={}", fmt::join(pids, ",")), "--work-file=" + work_file_,
                           "--work-unit=request"}},
                false) {
  if (!recorder_.await_ready()) fail();
}

void Recording::stop(std::int64_t requests) {
  write_file(work_file_, std::to_string(requests));
  recorder_.process().signal(SIGINT);
  recorder_.process().wait_for(
      std::chrono::milliseconds(500));  // so that the server's shutdown is not in the profile
}

void Recording::keep_as(const std::string& path) {
  if (recorder_.process().wait() != 0) fail();
  throw_if_interrupted();  // Ctrl-C reaches the recorder too, and cuts its profile short
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::filesystem::rename(profile_, path);
}

void Recording::fail() {
  const std::string messages = recorder_.last_messages();
  throw_if_interrupted();
  throw Error({}, "the server could not be recorded",
              messages + "\n--sudo runs the recorder alone through sudo; -F 0 measures without recording.");
}

}  // namespace flamewright::lab
