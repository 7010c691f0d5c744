#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>

#include "analyzer/base/subprocess.hpp"

// Running flamewright-record, for the programs that don't have its capabilities.
namespace flamewright {

struct RecorderCommand {
  std::vector<std::string> run_through;  // such as sudo
  std::string mode = "cpu";
  std::int64_t frequency_hz = 0;
  std::vector<std::string> flags;  // the target, the output and how it is stopped

  // Throws Error when the recorder is not installed.
  std::vector<std::string> argv() const;
};

// A recorder whose three standard streams are ours. sudo would close any other descriptor.
class RecorderProcess {
 public:
  // Under sudo it runs as root. Throws Error.
  RecorderProcess(const RecorderCommand& command, bool own_process_group);
  RecorderProcess(const RecorderProcess&) = delete;
  RecorderProcess& operator=(const RecorderProcess&) = delete;
  // One that runs through sudo may not be signalled, and ends with its input.
  ~RecorderProcess() { input_.write_end.reset(); }

  Subprocess& process() { return *process_; }

  // With "--ready-fd 1": waits until it samples. False when it has ended instead.
  bool await_ready();
  // With --on-request: the profile since the last request, as pprof. Empty when it has ended.
  std::optional<std::string> request_profile();

  // Waits for its end, and gives what it wrote to standard error.
  std::string last_messages();

 private:
  Pipe input_;
  UniqueFd errors_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_{nullptr, std::fclose};
  std::optional<Subprocess> process_;
};

}  // namespace flamewright
