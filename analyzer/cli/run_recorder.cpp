#include "analyzer/cli/run_recorder.hpp"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "analyzer/base/error.hpp"
#include "analyzer/base/installation.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/subprocess.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

volatile std::sig_atomic_t recording_interrupted = 0;

void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

UniqueFd open_for_child(const std::string& path) {
  UniqueFd file(::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) throw system_error(errno, path, "cannot be opened");
  return file;
}

std::string last_words(const UniqueFd& log) {
  constexpr off_t kBytes = 2'000;
  ::lseek(log.get(), std::max<off_t>(0, ::lseek(log.get(), 0, SEEK_END) - kBytes), SEEK_SET);
  return std::string(absl::StripAsciiWhitespace(read_to_end(log.get())));
}

}  // namespace

RunRecorder::RunRecorder() : program_(sibling_program("flamewright-record")) {
  std::string folder = std::filesystem::temp_directory_path() / "flamewright-compare-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) throw system_error(errno, folder, "cannot be made");
  scratch_ = folder;
  handle_stop_signals([](int) { recording_interrupted = 1; });
}

RunRecorder::~RunRecorder() {
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
  handle_stop_signals(SIG_DFL);
}

void RunRecorder::record(const std::string& shell_command, const std::vector<std::string>& recorder_flags,
                         const std::string& profile_path) const {
  OutputFile profile(profile_path);
  std::vector<std::string> command{program_, "-q", "-o", "-"};
  command.insert(command.end(), recorder_flags.begin(), recorder_flags.end());
  command.insert(command.end(), {"--", "/bin/sh", "-c", "exec >/dev/null; " + shell_command});
  const UniqueFd nothing = open_for_child("/dev/null");
  const UniqueFd log = open_for_child(scratch_ / "errors");
  Subprocess recorder = [&] {
    const AsRoot root;
    return Subprocess(command, {.input = nothing.get(), .output = profile.descriptor(), .errors = log.get()});
  }();

  std::optional<int> status;
  while (!status) {
    if (recording_interrupted != 0) recorder.signal(SIGTERM);
    status = recorder.wait_for(std::chrono::milliseconds(200));
  }
  if (recording_interrupted != 0) throw Error({}, "interrupted before all runs were recorded");
  if (*status == 0) return profile.commit();
  const std::string said = last_words(log);
  throw Error(shell_command, fmt::format("recording it ended with status {}", *status),
              said.empty() ? "A run that fails can't be compared. Make it exit with 0." : said);
}

}  // namespace flamewright
