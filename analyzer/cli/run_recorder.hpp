#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flamewright {

// Records shell commands through flamewright-record, with a scratch folder that goes when it does. While it
// lives, SIGINT and SIGTERM end the recording and make record() throw, so that the folder does go.
class RunRecorder {
 public:
  RunRecorder();
  RunRecorder(const RunRecorder&) = delete;
  RunRecorder& operator=(const RunRecorder&) = delete;
  ~RunRecorder();

  const std::filesystem::path& scratch() const { return scratch_; }

  // The command's output is dropped. Throws Error, with the end of what it or the recorder said, when either
  // fails.
  void record(const std::string& shell_command, const std::vector<std::string>& recorder_flags,
              const std::string& profile_path) const;

 private:
  std::string program_;
  std::filesystem::path scratch_;
};

}  // namespace flamewright
